#include "base/quantile.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

template <class Number>
std::optional<double> select_by_rank(std::vector<Number>& values, double share) {
    std::erase_if(values, [](Number value) { return std::isnan(value); });
    if (values.empty()) return std::nullopt;
    const auto rank = static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    const auto chosen = values.begin() + std::min(rank, std::ssize(values) - 1);
    std::ranges::nth_element(values, chosen);
    return *chosen;
}

}  // namespace

std::optional<double> quantile(std::vector<double> values, double share) {
    return select_by_rank(values, share);
}

std::optional<double> quantile(std::vector<float> values, double share) {
    return select_by_rank(values, share);
}

}  // namespace tecido
