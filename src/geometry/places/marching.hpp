#pragma once

#include <queue>

#include "geometry/places/place_shape.hpp"

namespace tecido {

/// Fast marching for the distance from a shape. The caller knows the nodes' neighbours.
///
/// A linear update takes a front for flat, which errs by several percent around a small source. So the
/// straight distance is factored out: each node inherits its nearest piece of the shape,
/// and the curvature of the distance from that piece is taken off its neighbours' values.
class Marching {
public:
    struct Node {
        float distance_mm = HUGE_VALF;
        float straight_mm = HUGE_VALF;
        std::array<float, 3> gradient = {};
        std::array<float, 3> away = {};  ///< the gradient of the straight distance
        int piece = -1;
        std::uint8_t visits = 0;  ///< its distance is known from the first on
        bool is_fixed = false;
    };

    Marching(SharedShape shape, std::size_t nodes, double spacing_mm)
        : shape_(std::move(shape)), nodes_(nodes), spacing_mm_(spacing_mm) {}

    [[nodiscard]] const Node& operator[](int node) const { return nodes_[node]; }

    /// Fixes a node at a distance of 0. Its neighbours outside the place must be seeds.
    void enclose(int node) { nodes_[node] = {.distance_mm = 0, .straight_mm = 0, .is_fixed = true}; }
    /// Fixes a node at its straight distance, unless it is fixed already.
    void seed(int node, const Point& position_mm);

    /// The nearest node that has yet to pass its distance on, or -1 at the end.
    int next();
    /// Lets a node take over a neighbour's piece of the shape, if that is nearer than its own.
    void inherit(int node, const Point& position_mm, int neighbour);

    /// A neighbour's distance, less the curvature of the front between it and a node.
    [[nodiscard]] double flattened_mm(int node, int neighbour, const Vector& offset_mm) const;
    void offer(int node, double distance_mm, const Vector& gradient);

    /// The distance at a point near a node, once the march is over.
    [[nodiscard]] double distance_near(int node, const Point& node_mm, const Point& point_mm) const;

private:
    void take_piece(Node& own, int piece, const Point& position_mm) const;

    SharedShape shape_;
    std::vector<Node> nodes_;
    double spacing_mm_;
    using Entry = std::pair<float, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front_;
    int last_piece_ = -1;
};

}  // namespace tecido
