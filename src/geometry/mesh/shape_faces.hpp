#pragma once

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// The faces of a solid, each as a ring of its corners; none for other shapes. The rings face outwards
/// if the element's first three corners face inwards.
const std::vector<std::vector<int>>& face_rings(Shape shape);

/// An element apart from its mesh.
struct LooseElement {
    Shape shape;
    std::array<int, most_corners> nodes = {};
};

/// An element as the shape that it really is. Some meshers write a triangle as a quadrilateral, or a
/// tetrahedron, pyramid or prism as a solid with more corners, by repeating nodes.
LooseElement true_element(const Mesh& mesh, int element);

}  // namespace tecido
