#include "geometry/mesh/split_patterns.hpp"

#include <algorithm>

#include "geometry/mesh/shape_faces.hpp"

namespace tecido {

namespace {

constexpr unsigned bit(int corner) { return 1U << corner; }
constexpr unsigned edge(int from, int to) { return bit(from) | bit(to); }

/// The corners of the smallest part of a shape that holds two of them: a corner, an edge, a face or all.
unsigned part_holding(Shape shape, int first, int second) {
    const unsigned both = edge(first, second);
    if (first == second || shape == Shape::triangle) return both;
    if (shape == Shape::quadrilateral && (first + second) % 2 == 1) return both;
    unsigned part = bit(corner_count(shape)) - 1;
    for (const std::vector<int>& ring : face_rings(shape)) {
        unsigned face = 0;
        for (const int corner : ring) face |= bit(corner);
        if ((face & both) == both) part &= face;
    }
    return part;
}

void add_child(SplitPattern& pattern, Shape shape, const std::vector<unsigned>& corners) {
    std::vector<int> points;
    for (const unsigned point : corners) {
        const auto found = std::ranges::find(pattern.points, point);
        points.push_back(static_cast<int>(found - pattern.points.begin()));
        if (found == pattern.points.end()) pattern.points.push_back(point);
    }
    pattern.children.push_back({shape, std::move(points)});
}

/// The children that touch none of the parent's corners.
void add_inner_children(SplitPattern& pattern, Shape shape) {
    if (shape == Shape::triangle) {
        add_child(pattern, shape, {edge(0, 1), edge(1, 2), edge(2, 0)});
    } else if (shape == Shape::tetrahedron) {
        const std::array ring = {edge(0, 2), edge(0, 3), edge(1, 3), edge(1, 2)};
        for (int at = 0; at < 4; ++at) {
            add_child(pattern, shape, {edge(0, 1), edge(2, 3), ring[at], ring[(at + 1) % 4]});
        }
    } else if (shape == Shape::pyramid) {
        const unsigned base = edge(0, 1) | edge(2, 3);
        add_child(pattern, shape, {edge(0, 4), edge(3, 4), edge(2, 4), edge(1, 4), base});
        for (int from = 0; from < 4; ++from) {
            const int to = (from + 1) % 4;
            add_child(pattern, Shape::tetrahedron, {edge(from, to), base, edge(from, 4), edge(to, 4)});
        }
    } else if (shape == Shape::prism) {
        const std::array low = {edge(0, 1), edge(1, 2), edge(2, 0)};
        const std::array high = {edge(3, 4), edge(4, 5), edge(5, 3)};
        const std::array middle = {low[0] | high[0], low[1] | high[1], low[2] | high[2]};
        add_child(pattern, shape, {low[0], low[1], low[2], middle[0], middle[1], middle[2]});
        add_child(pattern, shape, {middle[0], middle[1], middle[2], high[0], high[1], high[2]});
    }
}

SplitPattern make_pattern(Shape shape) {
    SplitPattern pattern;
    // Each corner keeps a copy of the parent, shrunk towards it.
    for (int kept = 0; kept < corner_count(shape); ++kept) {
        std::vector<unsigned> corners(corner_count(shape));
        for (int corner = 0; corner < corner_count(shape); ++corner) {
            corners[corner] = part_holding(shape, kept, corner);
        }
        add_child(pattern, shape, corners);
    }
    add_inner_children(pattern, shape);
    return pattern;
}

}  // namespace

const SplitPattern& split_pattern(Shape shape) {
    static const auto patterns = [] {
        std::array<SplitPattern, static_cast<int>(Shape::hexahedron) + 1> all;
        for (std::size_t at = 0; at < all.size(); ++at) all[at] = make_pattern(static_cast<Shape>(at));
        return all;
    }();
    return patterns[static_cast<int>(shape)];
}

}  // namespace tecido
