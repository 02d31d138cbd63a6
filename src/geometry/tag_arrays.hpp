#pragma once

// An element or a voxel has one tag of its own. It has any further tag through an array with a special name,
// which follows it through refining and voxelising as all data do.

#include <set>

#include "geometry/data_array.hpp"

namespace tecido {

/// An array of zeros, in which a 1 gives an item this tag besides its own.
DataArray tag_array(int tag, std::size_t items);

/// The tag that an array gives, if it is of that kind.
std::optional<int> tag_of_array(const DataArray& array);

/// All that some items have, as their own or through their data.
std::set<int> tags_present(const std::vector<int>& own, const std::vector<DataArray>& data);

/// For each item, whether it has any of the `wanted` tags.
std::vector<bool> items_tagged(const std::vector<int>& own, const std::vector<DataArray>& data,
                               const std::set<int>& wanted);

}  // namespace tecido
