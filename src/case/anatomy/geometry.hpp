#pragma once

#include <filesystem>

#include "case/case_sections.hpp"

namespace tecido {

/// Reads `[geometry]` and `[data]`, except for the level set, which may need `[define]`.
Anatomy read_anatomy(const SpatialRoot& root, const std::filesystem::path& folder);

/// Makes the geometry's defaults those of the run that this one continues, so that it has the same nodes.
void keep_earlier_geometry(const SpatialRoot& root, const CaseFile& source);

void read_level_set(const SpatialRoot& root, FieldReader& fields, Anatomy& anatomy);

/// Refuses a geometry that is too large to be made.
void require_host_memory(double nodes, const Place& place, double bytes_a_node = 300);

/// Coordinates along absent axes may be left out, and are then those of `rest_mm`.
Point read_point(const Setting& setting, int dimension, Point rest_mm = {});

/// A position in the anatomy. Coordinates along axes in which it has no extent may be left out.
Point read_position(const Setting& setting, const Anatomy& anatomy);

/// Reads a `[geometry]` that names a file: a mesh, which it may refine or voxelise, or an image.
Anatomy read_geometry_file(const SpatialRoot& root, const Section& geometry,
                           const std::filesystem::path& folder);

// `[ventricles]` is read in two stages: definitions may use its names, and its surfaces may use definitions.

void provide_ventricle_names(const SpatialRoot& root, FieldReader& fields, Anatomy& anatomy);
void read_ventricles(const SpatialRoot& root, FieldReader& fields, const Anatomy& anatomy);

/// The positions of RA, LA, LL, RL and V1 to V6 around the anatomy's ventricles, as a table of the case.
Setting typical_electrodes(const Anatomy& anatomy, const Place& place);

/// The level set that is negative in an image's voxels.
Field level_of_image(const std::shared_ptr<const IndexedImage>& image, const Place& place);

}  // namespace tecido
