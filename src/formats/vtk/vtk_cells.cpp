#include <algorithm>
#include <limits>

#include "base/log.hpp"
#include "formats/vtk/vtk_cell_types.hpp"
#include "formats/vtk/vtk_mesh_builder.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

namespace {

/// A lesser turn counts as straight on, since files round their coordinates.
constexpr double least_sine = 1e-4;

bool is_readable(int type) { return type <= vtk_type::polygon || shape_of_vtk_type(type); }

int type_of(const VtkCells& cells, std::size_t cell) {
    if (cells.common_type) return *cells.common_type;
    const int type = static_cast<int>(cells.types.whole(cell, "a type of cell", 0, 255));
    if (is_readable(type)) return type;
    throw InputError(cells.types.place_of(cell),
                     "cells of VTK type {}{} cannot be simulated. Split them with ParaView's Tetrahedralize "
                     "filter.",
                     type, type == vtk_type::polyhedron ? " (polyhedra)" : "");
}

}  // namespace

std::vector<std::array<int, 3>> polygon_triangles(std::span<const Point> points,
                                                  std::span<const int> corners) {
    // Some writers close a polygon by repeating its first corner.
    std::vector<int> ring(corners.begin(), corners.end());
    ring.erase(std::unique(ring.begin(), ring.end()), ring.end());
    if (ring.size() > 1 && ring.front() == ring.back()) ring.pop_back();

    const auto edge = [&](int from, int to) { return difference(points[to], points[from]); };
    Vector normal = {};
    for (std::size_t i = 2; i < ring.size(); ++i) {
        add_times(normal, 1, cross(edge(ring[0], ring[i - 1]), edge(ring[0], ring[i])));
    }
    const auto turns_left = [&, least = least_sine * length_of(normal)](int a, int b, int c) {
        return dot(cross(edge(a, b), edge(b, c)), normal) >
               least * length_of(edge(a, b)) * length_of(edge(b, c));
    };

    // Clips ears: corners that stick out and have no other corner in or on their triangle.
    std::vector<std::array<int, 3>> triangles;
    for (std::size_t tip = 1, misses = 0; ring.size() > 2; tip %= ring.size()) {
        const int a = ring[(tip + ring.size() - 1) % ring.size()];
        const int b = ring[tip];
        const int c = ring[(tip + 1) % ring.size()];
        const auto is_clear = [&](int node) {
            return node == a || node == b || node == c || turns_left(b, a, node) || turns_left(c, b, node) ||
                   turns_left(a, c, node);
        };
        if (turns_left(a, b, c) && std::ranges::all_of(ring, is_clear)) {
            triangles.push_back({a, b, c});
            ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(tip));
            misses = 0;
        } else if (++misses < ring.size()) {
            ++tip;
        } else {
            return {};
        }
    }
    return triangles;
}

void VtkCellConverter::add(const VtkCells& cells, int first_node, std::vector<int>& elements_per_cell) {
    const std::size_t count = cells.count();
    const std::size_t lead = cells.offsets.values.size() - count;
    const std::size_t count_size = cells.layout == VtkCells::Layout::counted;
    const std::int64_t size = std::ssize(cells.connectivity.values);
    if (!cells.common_type && cells.types.values.size() != count) {
        throw InputError(cells.types.place(), "there are {} types for {} cells. Export the mesh again.",
                         cells.types.values.size(), count);
    }
    // The mesh's first cells get just the room they need; a later list lets the vectors grow as usual.
    if (mesh_.shapes.empty()) mesh_.reserve(count, size - count * count_size);
    connectivity_ = &cells.connectivity;
    std::int64_t end = lead == 0 ? 0 : cells.offsets.whole(0, "the first offset", 0, 0);
    for (std::size_t cell = 0; cell < count; ++cell) {
        const int type = type_of(cells, cell);
        cell_start_ = end;
        end = cells.offsets.whole(lead + cell, "this offset", end, size);
        nodes_.clear();
        for (std::size_t i = cell_start_ + count_size; i < static_cast<std::size_t>(end); ++i) {
            nodes_.push_back(first_node +
                             connectivity_->whole(i, "a node", 0, mesh_.nodes() - first_node - 1));
        }
        const std::size_t before = mesh_.shapes.size();
        add_cell(type);
        if (mesh_.shapes.size() > std::numeric_limits<int>::max()) {
            throw InputError(cell_place(), "the mesh has more than 2^31 elements. Use a coarser one.");
        }
        elements_per_cell.push_back(static_cast<int>(mesh_.shapes.size() - before));
    }
    if (end != size) {
        throw InputError(
            connectivity_->place_of(end),
            "the {} cells use only {} of these {} numbers. Correct the counts, or export the mesh "
            "again.",
            count, end, size);
    }
}

void VtkCellConverter::add_cell(int type) {
    if (const std::optional<Shape> shape = shape_of_vtk_type(type)) {
        add_shape(type, *shape);
    } else if (type == vtk_type::poly_line) {
        require_nodes(type, 2, true);
        for (std::size_t i = 0; i + 1 < nodes_.size(); ++i) {
            mesh_.add_element(Shape::line, std::span(nodes_).subspan(i));
        }
    } else if (type == vtk_type::triangle_strip) {
        add_strip();
    } else if (type == vtk_type::polygon) {
        add_polygon();
    } else {
        ++vertex_cells_;
    }
}

void VtkCellConverter::add_shape(int type, Shape shape) {
    const std::size_t corners = corner_count(shape);
    require_nodes(type, corners, is_higher_order_vtk_type(type));
    if (nodes_.size() > corners) ++higher_order_cells_;
    if (type == vtk_type::pixel || type == vtk_type::voxel) {
        // Their faces are numbered row by row, not round the edge.
        for (std::size_t face = 0; face < corners; face += 4) std::swap(nodes_[face + 2], nodes_[face + 3]);
    }
    mesh_.add_element(shape, nodes_);
}

void VtkCellConverter::add_strip() {
    require_nodes(vtk_type::triangle_strip, 3, true);
    for (std::size_t i = 0; i + 2 < nodes_.size(); ++i) {
        const std::array triangle = {nodes_[i + i % 2], nodes_[i + 1 - i % 2], nodes_[i + 2]};
        // A strip turns a corner by repeating a node.
        if (triangle[0] == triangle[1] || triangle[1] == triangle[2] || triangle[0] == triangle[2]) continue;
        mesh_.add_element(Shape::triangle, triangle);
    }
}

void VtkCellConverter::add_polygon() {
    require_nodes(vtk_type::polygon, 3, true);
    if (nodes_.size() <= 4) {
        mesh_.add_element(nodes_.size() == 3 ? Shape::triangle : Shape::quadrilateral, nodes_);
        return;
    }
    if (nodes_.size() > most_polygon_corners) {
        throw InputError(cell_place(),
                         "a polygon has {} corners, more than the limit of {}. Split it with ParaView's "
                         "Triangulate filter.",
                         nodes_.size(), most_polygon_corners);
    }
    const auto triangles = polygon_triangles(mesh_.points, nodes_);
    if (triangles.empty()) {
        throw InputError(cell_place(), "a polygon crosses itself or has no area. Correct or remove it.");
    }
    for (const auto& triangle : triangles) mesh_.add_element(Shape::triangle, triangle);
}

void VtkCellConverter::require_nodes(int type, std::size_t least, bool or_more) const {
    if (nodes_.size() == least || (or_more && nodes_.size() > least)) return;
    throw InputError(
        cell_place(),
        "a cell of VTK type {} has {} nodes, but needs {}{}. Correct it, or export the mesh again.", type,
        nodes_.size(), or_more ? "at least " : "", least);
}

void VtkCellConverter::warn_of_losses(const std::string& file_name) const {
    if (vertex_cells_ > 0) {
        warn({file_name}, "cells that are vertices or empty are left out, with their data ({} of them).",
             vertex_cells_);
    }
    if (higher_order_cells_ > 0) {
        warn({file_name}, "cells of higher order keep only their corners ({} of them).", higher_order_cells_);
    }
}

}  // namespace tecido
