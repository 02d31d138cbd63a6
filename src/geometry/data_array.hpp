#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace tecido {

/// Numbers that a file gives for each node, element or voxel. They may be NaN.
struct DataArray {
    std::string name;
    int components = 1;
    std::vector<double> values;  ///< item by item
    std::optional<Unit> unit;    ///< if the file states one
    /// Which values may be averaged: a direction's sign and length mean nothing, and a set is 1 or 0.
    enum class Kind { numbers, direction, set } kind = Kind::numbers;

    [[nodiscard]] std::size_t items() const { return values.size() / components; }
};

}  // namespace tecido
