#include "geometry/tag_arrays.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace tecido {

DataArray tag_array(int tag, std::size_t items) {
    return {fmt::format("label {}", tag), 1, std::vector<double>(items), {}, DataArray::Kind::set};
}

std::optional<int> tag_of_array(const DataArray& array) {
    const double number = parse_number(split(array.name, ' ').back()).value_or(0);
    const auto tag = static_cast<int>(std::clamp(number, -2147483648.0, 2147483647.0));
    const bool fits = array.kind == DataArray::Kind::set && array.name == tag_array(tag, 0).name;
    return fits ? std::optional(tag) : std::nullopt;
}

std::set<int> tags_present(const std::vector<int>& own, const std::vector<DataArray>& data) {
    std::set<int> present;
    // Most items have the tag of the one before.
    std::ranges::unique_copy(own, std::inserter(present, present.end()));
    for (const DataArray& array : data) {
        if (const std::optional<int> tag = tag_of_array(array)) present.insert(*tag);
    }
    return present;
}

std::vector<bool> items_tagged(const std::vector<int>& own, const std::vector<DataArray>& data,
                               const std::set<int>& wanted) {
    std::vector<bool> is_tagged(own.size());
    for (auto run = own.begin(); run != own.end();) {
        const auto end = std::find_if(run, own.end(), [&](int tag) { return tag != *run; });
        if (wanted.contains(*run)) std::fill_n(is_tagged.begin() + (run - own.begin()), end - run, true);
        run = end;
    }
    for (const DataArray& array : data) {
        if (const std::optional<int> tag = tag_of_array(array); !tag || !wanted.contains(*tag)) continue;
        for (std::size_t item = 0; item < own.size(); ++item) {
            if (array.values[item] != 0) is_tagged[item] = true;
        }
    }
    return is_tagged;
}

}  // namespace tecido
