#pragma once

#include <map>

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
        bool is_waiting = false;
    };

    Marching(SharedShape shape, std::size_t nodes, double spacing_mm)
        : shape_(std::move(shape)), nodes_(nodes), spacing_mm_(spacing_mm > 0 ? spacing_mm : 1) {}

    [[nodiscard]] const Node& operator[](int node) const { return nodes_[node]; }

    /// Fixes a node at a distance of 0. Its neighbours outside the place must be seeds.
    void enclose(int node) { nodes_[node] = {.distance_mm = 0, .straight_mm = 0, .is_fixed = true}; }
    /// Fixes a node at its straight distance, unless it is fixed already.
    void seed(int node, const Point& position_mm);

    /// One of the nearest nodes that has yet to pass its distance on, or -1 at the end.
    int next();
    /// Lets a node take over a neighbour's piece of the shape, if that is nearer than its own.
    void inherit(int node, const Point& position_mm, int neighbour);

    /// A neighbour whose distance is known, as a node sees it.
    struct Corner {
        Vector offset_mm;
        double distance_mm;  ///< less the curvature of the front between the two
    };
    [[nodiscard]] Corner corner(int node, int neighbour, const Vector& offset_mm) const;

    // A node keeps the least distance that it is offered.
    void offer_edge(int node, const Point& position_mm, int neighbour, const Point& neighbour_mm);
    /// The plane front through two or three corners, if it reaches the node from between them.
    void offer_front(int node, const Corner& a, const Corner& b, const Corner* c);
    void offer(int node, double distance_mm, const Vector& gradient);

    /// The distance at a point near a node, once the march is over.
    [[nodiscard]] double distance_near(int node, const Point& node_mm, const Point& point_mm) const;

private:
    [[nodiscard]] std::int64_t band_of(double distance_mm) const;
    void take_piece(Node& own, int piece, const Point& position_mm) const;

    SharedShape shape_;
    std::vector<Node> nodes_;
    double spacing_mm_;
    /// The nodes that wait, in thin bands of distance. A band is taken in the order of the nodes, which
    /// spares most of the waits for memory.
    std::map<std::int64_t, std::vector<int>> bands_;
    std::vector<int> band_;
    int last_piece_ = -1;
};

}  // namespace tecido
