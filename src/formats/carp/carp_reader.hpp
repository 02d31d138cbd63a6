#pragma once

#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// An openCARP mesh, text or binary, from the name of any of its files or from their base name.
///
/// Points stay in the file's unit. Fibres, if there is a file of them, are the arrays of
/// `read_carp_fibres`: element data, or node data if there is a row for each node instead.
Mesh read_carp_mesh(const std::filesystem::path& path, const Place& named_at);

/// The points of a .pts or a .bpts alone, in the file's unit.
std::vector<Point> read_carp_points(const std::filesystem::path& path, const Place& named_at);

/// The arrays "fibre", then "sheet" and "scale" where the file has them, from a .lon, a .blon or one of
/// MonoAlg3D's fibre files. Vectors keep their lengths, zero included. Room is made for `likely_rows`.
std::vector<DataArray> read_carp_fibres(const std::filesystem::path& path, const Place& named_at,
                                        int likely_rows = 0);

/// The set of nodes that a .vtx lists or that the faces of a .surf touch, named after the file.
DataArray read_carp_vertices(const std::filesystem::path& path, const Place& named_at, int nodes);

/// A .dat or .vec, with 1 to 9 values on every line, named after the file.
DataArray read_carp_values(const std::filesystem::path& path, const Place& named_at);

}  // namespace tecido
