#include "base/quantile.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

/// Of many values, keeps those that a sample shows to be near a rank, and gives the rank among them.
template <class Number>
std::ptrdiff_t narrow_down(std::vector<Number>& values, std::ptrdiff_t rank) {
    constexpr std::ptrdiff_t samples = 4001;
    constexpr std::ptrdiff_t margin = 160;
    const std::ptrdiff_t count = std::ssize(values);
    if (count < 20 * samples) return rank;
    std::vector<Number> sample(samples);
    for (std::ptrdiff_t at = 0; at < samples; ++at) sample[at] = values[at * count / samples];
    std::ranges::sort(sample);
    const Number low = sample[std::max<std::ptrdiff_t>(rank * samples / count - margin, 0)];
    const Number high = sample[std::min(rank * samples / count + margin, samples - 1)];
    const auto below = std::ranges::count_if(values, [&](Number value) { return value < low; });
    if (rank < below || rank >= std::ranges::count_if(values, [&](Number value) { return value <= high; }))
        return rank;
    std::erase_if(values, [&](Number value) { return value < low || value > high; });
    return rank - below;
}

template <class Number>
std::optional<double> select_by_rank(std::vector<Number>& values, double share) {
    std::erase_if(values, [](Number value) { return std::isnan(value); });
    if (values.empty()) return std::nullopt;
    const auto wanted = static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    const std::ptrdiff_t rank = narrow_down(values, std::min(wanted, std::ssize(values) - 1));
    const auto chosen = values.begin() + rank;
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
