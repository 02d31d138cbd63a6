#pragma once

#include <filesystem>

#include "case/case_sections.hpp"
#include "geometry/mesh/mesh.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

// These read the files of `[data]`, and put their arrays in place of any of the same names.
// `unit_mm` is the length unit of the geometry's own file.

void attach_data(const SpatialRoot& root, const std::filesystem::path& folder, double unit_mm, Mesh& mesh);
void attach_data(const SpatialRoot& root, const std::filesystem::path& folder, double unit_mm,
                 VoxelImage& image);

/// Whether an entry of `[data]` names a run, not a file.
bool is_from_run(const Setting& entry);

/// Whether it is a place that the geometry's own tags give.
bool is_from_tags(const Setting& entry);

/// Writes each `NAME = "FILE"` out as a table. It comes before all else.
void expand_file_names(const SpatialRoot& root);

/// Whether `attach_data` has any file to read.
bool may_have_file_data(const SpatialRoot& root, const std::filesystem::path& folder);

/// Stands in for `attach_data` in a geometry that has no arrays.
void take_only_places(const SpatialRoot& root, const std::filesystem::path& folder);

/// Refuses a name that an entry of `[data]` cannot have.
void check_data_name(const SpatialRoot& root, const std::string& name, const Place& place);

/// The array that an entry takes: the one that `array` names, or one with the entry's name, or the only one.
std::size_t choose_array(const std::string& name, const Section& entry, const Key& array,
                         const std::vector<std::string>& names);

/// The length unit, such as "um", that a key gives, in mm. Empty if the key is absent.
std::optional<double> read_length_unit(const Key& unit);

/// Reads the entries that take a field from another run into memory, and leaves the others alone. They depend
/// on the position alone, so they serve any geometry. `folder` is the case's own.
std::map<std::string, NamedData> read_run_data(const SpatialRoot& root, const std::filesystem::path& folder);

}  // namespace tecido
