#include "geometry/data_array.hpp"

#include <algorithm>
#include <limits>

#include "geometry/vectors.hpp"

namespace tecido {

namespace {

/// One component of the items that are being blended, and those that follow it.
struct Ingredients {
    const DataArray& source;
    std::span<const int> items;
    std::span<const double> weights;
    int component;

    [[nodiscard]] double number(std::size_t at, int further = 0) const {
        return source.values[static_cast<std::size_t>(items[at]) * source.components + component + further];
    }
    [[nodiscard]] Vector vector(std::size_t at) const { return {number(at), number(at, 1), number(at, 2)}; }
};

double mean_number(const Ingredients& from) {
    double sum = 0;
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -lowest;
    for (std::size_t at = 0; at < from.items.size(); ++at) {
        if (from.weights[at] == 0) continue;  // its value may be NaN
        sum += from.weights[at] * from.number(at);
        lowest = std::min(lowest, from.number(at));
        highest = std::max(highest, from.number(at));
    }
    // Rounding must not change a constant, which may be a label.
    return std::isnan(sum) ? sum : std::clamp(sum, lowest, highest);
}

Vector mean_direction(const Ingredients& from) {
    // Signs follow the heaviest vector, which is also the result if the others cancel it.
    Vector leader = {};
    double heaviest = 0;
    for (std::size_t at = 0; at < from.items.size(); ++at) {
        if (from.weights[at] <= heaviest || from.vector(at) == Vector{}) continue;
        heaviest = from.weights[at];
        leader = from.vector(at);
    }
    const double least_cosine = from.source.kind == DataArray::Kind::oriented ? -aligned_cosine : 0;
    Vector sum = {};
    for (std::size_t at = 0; at < from.items.size(); ++at) {
        const Vector direction = from.vector(at);
        const double length = length_of(direction);
        if (from.weights[at] == 0 || length == 0) continue;
        add_times(sum,
                  (dot(direction, leader) < least_cosine * length * length_of(leader) ? -1 : 1) *
                      from.weights[at] / length,
                  direction);
    }
    if (length_of(sum) < heaviest / 2) sum = leader;
    const double length = length_of(sum);
    return length == 0 ? sum : times(1 / length, sum);
}

bool all_in_set(const Ingredients& from) {
    for (std::size_t at = 0; at < from.items.size(); ++at) {
        if (from.number(at) != 1) return false;
    }
    return true;
}

}  // namespace

std::vector<std::string> names_of(const std::vector<DataArray>& arrays) {
    std::vector<std::string> names(arrays.size());
    std::ranges::transform(arrays, names.begin(), &DataArray::name);
    return names;
}

const DataArray* find_array(const std::vector<DataArray>& arrays, std::string_view name) {
    const auto found = std::ranges::find(arrays, name, &DataArray::name);
    return found == arrays.end() ? nullptr : &*found;
}

double bytes_per_item(const std::vector<DataArray>& arrays) {
    double components = 0;
    for (const DataArray& array : arrays) components += array.components;
    return components * sizeof(double);
}

DataArray zeros_like(const DataArray& source, std::size_t items) {
    return {source.name, source.components, std::vector<double>(items * source.components), source.unit,
            source.kind};
}

DataArray pick_items(const DataArray& source, std::span<const int> items) {
    DataArray picked = zeros_like(source, items.size());
    const std::size_t width = source.components;
    for (std::size_t at = 0; at < items.size(); ++at) {
        std::copy_n(&source.values[items[at] * width], width, &picked.values[at * width]);
    }
    return picked;
}

void blend_items(const DataArray& source, std::span<const int> items, std::span<const double> weights,
                 DataArray& target, std::size_t to) {
    const bool has_vectors = source.is_of_directions() && source.components % 3 == 0;
    for (int component = 0; component < source.components; component += has_vectors ? 3 : 1) {
        const Ingredients from = {source, items, weights, component};
        double* result = &target.values[to * source.components + component];
        if (has_vectors) {
            std::ranges::copy(mean_direction(from), result);
        } else if (source.kind == DataArray::Kind::set) {
            *result = all_in_set(from) ? 1 : 0;
        } else if (source.kind == DataArray::Kind::jumps) {
            *result = from.number(std::ranges::max_element(weights) - weights.begin());
        } else {
            *result = mean_number(from);
        }
    }
}

}  // namespace tecido
