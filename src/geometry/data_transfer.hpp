#pragma once

#include <span>

#include "geometry/data_array.hpp"

namespace tecido {

/// The memory that one more item takes in all of these arrays.
double bytes_per_item(const std::vector<DataArray>& arrays);

/// An array of zeros with the name, components, unit and kind of another.
DataArray zeros_like(const DataArray& source, std::size_t items);

/// The values of some items, in the order given.
DataArray pick_items(const DataArray& source, std::span<const int> items);

/// Writes the mean of some items into item `to` of `target`. The weights add up to 1.
///
/// Directions are normalised and turned to agree in sign, and so is the result; zero vectors count for
/// nothing. A set gives 1 only if all the items are in it.
void blend_items(const DataArray& source, std::span<const int> items, std::span<const double> weights,
                 DataArray& target, std::size_t to);

}  // namespace tecido
