#include "geometry/places/marching.hpp"

#include <utility>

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

std::int64_t Marching::band_of(double distance_mm) const {
    constexpr double bands_a_spacing = 16;
    return static_cast<std::int64_t>(std::min(1e18, distance_mm * bands_a_spacing / spacing_mm_));
}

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
    own.is_fixed = own.is_waiting = true;
    bands_[band_of(own.distance_mm)].push_back(node);
}

int Marching::next() {
    while (!band_.empty() || !bands_.empty()) {
        if (band_.empty()) {
            stop_if_asked();
            band_ = std::move(bands_.extract(bands_.begin()).mapped());
            std::erase_if(band_, [&](int node) { return !nodes_[node].is_waiting; });
            std::ranges::sort(band_, std::greater());
            continue;
        }
        const int node = band_.back();
        band_.pop_back();
        if (!std::exchange(nodes_[node].is_waiting, false)) continue;
        ++nodes_[node].visits;
        return node;
    }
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

Marching::Corner Marching::corner(int node, int neighbour, const Vector& offset_mm) const {
    const Node& own = nodes_[node];
    const Node& other = nodes_[neighbour];
    const double bend_mm = other.straight_mm - own.straight_mm - dot(widened(own.away), offset_mm);
    // Where the path has turned, the front no longer has the shape of the straight one.
    const double agreement = std::max(0.0, dot(widened(other.gradient), widened(other.away)));
    const double share = other.distance_mm > other.straight_mm ? other.straight_mm / other.distance_mm : 1;
    return {offset_mm, other.distance_mm - (other.straight_mm > 0 ? agreement * share * share : 1) * bend_mm};
}

void Marching::offer_edge(int node, const Point& position_mm, int neighbour, const Point& neighbour_mm) {
    inherit(node, position_mm, neighbour);
    const Vector edge_mm = difference(position_mm, neighbour_mm);
    const double length_mm = length_of(edge_mm);
    offer(node, nodes_[neighbour].distance_mm + length_mm, times(length_mm > 0 ? 1 / length_mm : 0, edge_mm));
}

void Marching::offer_front(int node, const Corner& a, const Corner& b, const Corner* c) {
    const Vector normal = cross(a.offset_mm, b.offset_mm);
    const Vector& third = c != nullptr ? c->offset_mm : normal;
    const double volume = dot(normal, third);
    if (volume * volume <= 1e-12 * dot(normal, normal) * dot(third, third)) return;
    // The gradients of the corners' linear shape functions, times the volume.
    const std::array duals = {cross(b.offset_mm, third), cross(third, a.offset_mm),
                              c != nullptr ? normal : Vector{}};
    Vector gradient = times((b.distance_mm - a.distance_mm) / volume, duals[1]);
    if (c != nullptr) add_times(gradient, (c->distance_mm - a.distance_mm) / volume, duals[2]);
    Vector own = {};
    for (const Vector& dual : duals) add_times(own, -1 / volume, dual);
    const double half = dot(gradient, own);
    const double discriminant = half * half - dot(own, own) * (dot(gradient, gradient) - 1);
    if (discriminant < 0) return;
    const double rise_mm = (std::sqrt(discriminant) - half) / dot(own, own);
    add_times(gradient, rise_mm, own);
    if (std::ranges::all_of(duals, [&](const Vector& dual) { return dot(gradient, dual) * volume <= 0; }))
        offer(node, a.distance_mm + rise_mm, gradient);
}

void Marching::offer(int node, double distance_mm, const Vector& gradient) {
    Node& own = nodes_[node];
    const float offered_mm = std::max(static_cast<float>(distance_mm), own.straight_mm);
    if (own.visits >= most_visits ||
        offered_mm >= own.distance_mm - (own.visits > 0 ? 1e-2 * spacing_mm_ : 0))
        return;
    if (!own.is_waiting || band_of(offered_mm) != band_of(own.distance_mm))
        bands_[band_of(offered_mm)].push_back(node);
    own.is_waiting = true;
    own.distance_mm = offered_mm;
    own.gradient = narrowed(gradient);
}

double Marching::distance_near(int node, const Point& node_mm, const Point& point_mm) const {
    const Node& own = nodes_[node];
    if (point_mm == node_mm || std::isinf(own.distance_mm)) return own.distance_mm;
    // The gradient turns sharply beside the shape.
    if (own.is_fixed) return shape_->nearest(point_mm, HUGE_VAL, own.piece).distance_mm;
    return std::max(0.0, own.distance_mm + dot(widened(own.gradient), difference(point_mm, node_mm)));
}

}  // namespace tecido
