#include "geometry/places/marching.hpp"

#include "base/job.hpp"

namespace tecido {

namespace {

/// Within so many spacings of the shape, an inherited piece gives too poor a direction.
constexpr double searched_spacings = 3;
/// Obtuse elements may lower a distance that has been passed on. This bounds how often it is passed on again.
constexpr int most_visits = 8;

Vector widened(const std::array<float, 3>& vector) { return {vector[0], vector[1], vector[2]}; }

std::array<float, 3> narrowed(const Vector& vector) {
    return {static_cast<float>(vector[0]), static_cast<float>(vector[1]), static_cast<float>(vector[2])};
}

}  // namespace

void Marching::take_piece(Node& own, int piece, const Point& position_mm) const {
    const Vector away = difference(position_mm, shape_->foot_mm(piece, position_mm));
    const double straight_mm = length_of(away);
    if (straight_mm >= own.straight_mm) return;
    own.piece = piece;
    own.straight_mm = static_cast<float>(straight_mm);
    own.away = narrowed(times(straight_mm > 0 ? 1 / straight_mm : 0, away));
}

void Marching::seed(int node, const Point& position_mm) {
    Node& own = nodes_[node];
    if (own.is_fixed) return;
    last_piece_ = shape_->nearest(position_mm, HUGE_VAL, last_piece_).piece;
    take_piece(own, last_piece_, position_mm);
    own.distance_mm = own.straight_mm;
    own.gradient = own.away;
    own.is_fixed = true;
    front_.emplace(own.distance_mm, node);
}

int Marching::next() {
    while (!front_.empty()) {
        const auto [distance_mm, node] = front_.top();
        front_.pop();
        if (distance_mm > nodes_[node].distance_mm) continue;
        if (node % (1 << 16) == 0) stop_if_asked();
        ++nodes_[node].visits;
        return node;
    }
    front_ = {};
    return -1;
}

void Marching::inherit(int node, const Point& position_mm, int neighbour) {
    Node& own = nodes_[node];
    const Node& other = nodes_[neighbour];
    if (own.piece == other.piece || own.visits > 0) return;
    const bool searches = own.piece < 0 && other.distance_mm < searched_spacings * spacing_mm_;
    take_piece(own, searches ? shape_->nearest(position_mm, HUGE_VAL, other.piece).piece : other.piece,
               position_mm);
}

double Marching::flattened_mm(int node, int neighbour, const Vector& offset_mm) const {
    const Node& own = nodes_[node];
    const Node& other = nodes_[neighbour];
    const double bend_mm = other.straight_mm - own.straight_mm - dot(widened(own.away), offset_mm);
    // Where the path has turned, the front no longer has the shape of the straight one.
    const double agreement = std::max(0.0, dot(widened(other.gradient), widened(other.away)));
    const double share = other.distance_mm > other.straight_mm ? other.straight_mm / other.distance_mm : 1;
    return other.distance_mm - (other.straight_mm > 0 ? agreement * share * share : 1) * bend_mm;
}

void Marching::offer(int node, double distance_mm, const Vector& gradient) {
    Node& own = nodes_[node];
    const float offered_mm = std::max(static_cast<float>(distance_mm), own.straight_mm);
    if (own.visits >= most_visits ||
        offered_mm >= own.distance_mm - (own.visits > 0 ? 1e-2 * spacing_mm_ : 0))
        return;
    own.distance_mm = offered_mm;
    own.gradient = narrowed(gradient);
    front_.emplace(offered_mm, node);
}

double Marching::distance_near(int node, const Point& node_mm, const Point& point_mm) const {
    const Node& own = nodes_[node];
    if (point_mm == node_mm || std::isinf(own.distance_mm)) return own.distance_mm;
    // The gradient turns sharply beside the shape.
    if (own.is_fixed) return shape_->nearest(point_mm, HUGE_VAL, own.piece).distance_mm;
    return std::max(0.0, own.distance_mm + dot(widened(own.gradient), difference(point_mm, node_mm)));
}

}  // namespace tecido
