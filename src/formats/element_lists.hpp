#pragma once

// What several readers do with the elements that they have listed.

#include "formats/input_file.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// Adds a triangle, a quadrilateral, or the triangles of a larger polygon. Refusals name where `file` stands.
void add_face(Mesh& mesh, std::span<const int> corners, int tag, const RecordFile& file);

/// Renumbers the tags of faces and lines that higher dimensions use too, as is done for Gmsh's groups.
void separate_tags_by_dimension(Mesh& mesh, const std::string& file_name);

}  // namespace tecido
