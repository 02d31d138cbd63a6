#pragma once

#include <optional>
#include <vector>

namespace tecido {

/// The value with this share of the others below it, leaving out NaN. Empty if none remains.
std::optional<double> quantile(std::vector<double> values, double share);
std::optional<double> quantile(std::vector<float> values, double share);

}  // namespace tecido
