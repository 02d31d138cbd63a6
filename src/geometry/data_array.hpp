#pragma once

#include <optional>
#include <span>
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
    /// Which values may be averaged: a direction's sign and length mean nothing, a set is 1 or 0, and no
    /// value lies between the two sides of a jump. Oriented directions keep their sign from place to place,
    /// so they may turn by more than a right angle.
    enum class Kind { numbers, direction, oriented, set, jumps } kind = Kind::numbers;

    [[nodiscard]] bool is_of_directions() const { return kind == Kind::direction || kind == Kind::oriented; }
    [[nodiscard]] std::size_t items() const { return values.size() / components; }
};

/// Directions beyond this lie along each other, whatever their signs. Fibres turn by up to about 140 degrees
/// through a wall, which may be one element thick.
inline constexpr double aligned_cosine = 0.77;

std::vector<std::string> names_of(const std::vector<DataArray>& arrays);

/// The first array of this name, or null.
const DataArray* find_array(const std::vector<DataArray>& arrays, std::string_view name);

/// The memory that one more item takes in all of these arrays.
double bytes_per_item(const std::vector<DataArray>& arrays);

/// An array of zeros with the name, components, unit and kind of another.
DataArray zeros_like(const DataArray& source, std::size_t items);

/// The values of some items, in the order given.
DataArray pick_items(const DataArray& source, std::span<const int> items);

/// Writes the mean of some items into item `to` of `target`. The weights add up to 1.
///
/// Directions are normalised and turned to agree in sign, and so is the result; zero vectors count for
/// nothing. Oriented ones are turned only if they are nearly opposite. A set gives 1 only if all the items
/// are in it. Values with jumps give that of the heaviest item.
void blend_items(const DataArray& source, std::span<const int> items, std::span<const double> weights,
                 DataArray& target, std::size_t to);

}  // namespace tecido
