#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "expr/field.hpp"
#include "geometry/data_array.hpp"
#include "geometry/index_lists.hpp"

namespace tecido {

/// The corners of each shape are in VTK's order. Either sign of an element's volume will do.
enum class Shape : std::uint8_t { line, triangle, quadrilateral, tetrahedron, pyramid, prism, hexahedron };

inline constexpr int most_corners = 8;

constexpr int corner_count(Shape shape) { return std::array{2, 3, 4, 4, 5, 6, 8}[static_cast<int>(shape)]; }
constexpr int dimension_of(Shape shape) { return std::array{1, 2, 2, 3, 3, 3, 3}[static_cast<int>(shape)]; }

/// Nodes and elements, both in the user's order.
struct Mesh {
    /// Readers leave them in the file's unit; everywhere else they are in mm.
    std::vector<Point> points;
    std::vector<Shape> shapes;
    std::vector<int> corners;                      ///< nodes, element after element
    std::vector<std::int64_t> first_corner = {0};  ///< of each element, and the end
    std::vector<int> tags;                         ///< by element
    std::map<std::string, int> tag_names;
    std::vector<DataArray> node_data;
    std::vector<DataArray> element_data;
    /// From a reader whose groups overlap: by tag, whether each element has it besides its own.
    std::map<int, std::vector<bool>> further_tags;
    /// From a reader of a file in several pieces: the first node of each.
    std::vector<int> piece_starts;

    [[nodiscard]] int nodes() const { return static_cast<int>(points.size()); }
    [[nodiscard]] int elements() const { return static_cast<int>(shapes.size()); }

    [[nodiscard]] std::span<const int> corners_of(int element) const {
        return std::span(corners).subspan(first_corner[element], corner_count(shapes[element]));
    }

    void reserve(std::size_t element_count, std::size_t corner_total) {
        shapes.reserve(element_count);
        tags.reserve(element_count);
        first_corner.reserve(element_count + 1);
        corners.reserve(corner_total);
    }

    void add_element(Shape shape, std::span<const int> nodes, int tag = 0) {
        shapes.push_back(shape);
        corners.insert(corners.end(), nodes.begin(), nodes.begin() + corner_count(shape));
        first_corner.push_back(std::ssize(corners));
        tags.push_back(tag);
    }

    /// For each node, in order, those of its elements for which `is_chosen(element)` holds.
    template <class Test>
    [[nodiscard]] IndexLists elements_at_nodes(const Test& is_chosen) const {
        return IndexLists::collect(nodes(), [&](const auto& put) {
            for (int element = 0; element < elements(); ++element) {
                if (!is_chosen(element)) continue;
                for (const int node : corners_of(element)) put(node, element);
            }
        });
    }

    /// The mean of an element's corners.
    [[nodiscard]] Point centre_of(int element) const {
        Point centre = {};
        for (const int node : corners_of(element)) {
            for (int axis = 0; axis < 3; ++axis) centre[axis] += points[node][axis];
        }
        for (double& coordinate : centre) coordinate /= corner_count(shapes[element]);
        return centre;
    }
};

}  // namespace tecido
