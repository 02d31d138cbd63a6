#include "geometry/mesh/shape_faces.hpp"

#include <algorithm>

namespace tecido {

namespace {

using Ring = std::vector<int>;

bool holds(const Ring& ring, int node) { return std::ranges::find(ring, node) != ring.end(); }

int distinct_count(std::span<const int> nodes) {
    int count = 0;
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
        if (std::find(nodes.begin(), node, *node) == node) ++count;
    }
    return count;
}

/// The nodes at a ring of corners, less its edges of no length.
Ring nodes_around(const Ring& corners, std::span<const int> nodes) {
    Ring ring;
    for (std::size_t at = 0; at < corners.size(); ++at) {
        const int node = nodes[corners[at]];
        if (node != nodes[corners[(at + 1) % corners.size()]]) ring.push_back(node);
    }
    return ring;
}

/// A node that shares an edge of these faces with `node`, and is not in `base`.
int node_above(int node, const Ring& base, const std::vector<Ring>& faces) {
    for (const Ring& face : faces) {
        for (std::size_t at = 0; at < face.size(); ++at) {
            const int next = face[(at + 1) % face.size()];
            if (face[at] == node && !holds(base, next)) return next;
        }
    }
    return node;
}

/// The corners of a solid that stands on one of its faces.
LooseElement stand_on(Ring base, Shape shape, const std::vector<Ring>& sides) {
    std::ranges::reverse(base);
    LooseElement element = {shape};
    const int base_count = static_cast<int>(base.size());
    for (int corner = 0; corner < corner_count(shape); ++corner) {
        element.nodes[corner] =
            corner < base_count ? base[corner] : node_above(base[corner - base_count], base, sides);
    }
    return element;
}

std::optional<LooseElement> simpler_solid(Shape shape, std::span<const int> nodes) {
    std::vector<Ring> triangles;
    std::vector<Ring> quads;
    for (const Ring& corners : face_rings(shape)) {
        Ring ring = nodes_around(corners, nodes);
        if (ring.size() >= 3) (ring.size() == 3 ? triangles : quads).push_back(std::move(ring));
    }
    const auto has = [&](int corners, std::size_t triangle_count, std::size_t quad_count) {
        return distinct_count(nodes) == corners && triangles.size() == triangle_count &&
               quads.size() == quad_count;
    };
    if (has(4, 4, 0)) return stand_on(triangles[0], Shape::tetrahedron, triangles);
    if (has(5, 4, 1)) return stand_on(quads[0], Shape::pyramid, triangles);
    if (has(6, 2, 3)) return stand_on(triangles[0], Shape::prism, quads);
    return std::nullopt;
}

}  // namespace

const std::vector<Ring>& face_rings(Shape shape) {
    static const std::array<std::vector<Ring>, 7> rings = {{
        {},
        {},
        {},
        {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}},
        {{0, 3, 2, 1}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}},
        {{0, 2, 1}, {3, 4, 5}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}},
        {{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}},
    }};
    return rings[static_cast<int>(shape)];
}

LooseElement true_element(const Mesh& mesh, int element) {
    const std::span<const int> nodes = mesh.corners_of(element);
    LooseElement given = {mesh.shapes[element]};
    std::ranges::copy(nodes, given.nodes.begin());
    if (distinct_count(nodes) == std::ssize(nodes)) return given;
    if (given.shape != Shape::quadrilateral) return simpler_solid(given.shape, nodes).value_or(given);
    const Ring ring = nodes_around({0, 1, 2, 3}, nodes);
    return ring.size() == 3 ? LooseElement{Shape::triangle, {ring[0], ring[1], ring[2]}} : given;
}

}  // namespace tecido
