#pragma once

#include "case/case_sections.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

/// An entry of `[data]` that names a file. The kind of the file decides which other keys there are.
struct DataFileKeys : Section {
    DataFileKeys(Setting& entry, const std::filesystem::path& folder);

    /// Whether it is known to be a place, which a mesh's file may also turn out to be once it is read.
    [[nodiscard]] bool is_place() const;
    /// Whether it is a list of points or of nodes.
    [[nodiscard]] bool is_list() const {
        return is_place() && !holds_mesh(kind) && kind != FileKind::carp_nodes;
    }

    TECIDO_SOME_KEYS(*this, file);
    std::filesystem::path path;
    FileKind kind = kind_of_file(path);
    TECIDO_KEYS_IF(kind != FileKind::carp_nodes, *this, array, unit);
    TECIDO_KEYS_IF(holds_mesh(kind), *this, tags);
    TECIDO_KEYS_IF(holds_mesh(kind) || is_list(), *this, length_unit);
};

/// Whether the arrays of a file, or the one that the entry chooses, only number or mark its parts.
/// `dimension` is that of the geometry.
bool is_only_a_place(const SpatialRoot& root, const std::string& name, const DataFileKeys& keys,
                     const Mesh& file, int dimension);

/// That of its highest elements; 0 if it has none.
int highest_dimension(const Mesh& mesh);

/// A list has either points or nodes.
struct PlaceList {
    std::vector<Point> points_mm;
    std::vector<std::string> names;  ///< of the points; may be empty
    std::vector<std::pair<double, Place>> nodes;
};

/// `unit_mm` serves where neither the entry nor the file has one. A table must have so many `axes`.
PlaceList read_place_list(const DataFileKeys& keys, std::optional<double> unit_mm, int axes);

/// A list's nodes as a set, in a geometry of so many.
DataArray set_of_nodes(const PlaceList& list, std::size_t nodes);

/// The elements of a file that the entry's tags select, or its points if it has no elements.
Mesh read_place_mesh(const DataFileKeys& keys, double unit_mm);

}  // namespace tecido
