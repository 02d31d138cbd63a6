#include "physics/cardiac/purkinje/lining.hpp"

namespace tecido {

namespace {

constexpr int blended_samples = 12;

}  // namespace

Lining::Lining(const VentricleFields& ventricles, const Endocardium& samples)
    : samples_(samples), tree_(samples.points_mm) {
    constexpr int joined_samples = 13;
    graph_.lines.points = samples.points_mm;
    NearPoints near;
    for (int sample = 0; const Site& site : samples.sites) {
        places_.push_back({ventricles.coordinate_at(&Ventricles::wall_apicobasal, site),
                           ventricles.coordinate_at(&Ventricles::rotational, site)});
        tree_.find(samples.points_mm[sample], joined_samples, near);
        for (std::size_t at = 1; at < near.points.size(); ++at) {
            if (near.squares[at] < std::pow(3 * samples.spacing_mm, 2))
                graph_.lines.add_element(Shape::line, std::array{sample, static_cast<int>(near.points[at])});
        }
        ++sample;
    }
    // A segmentation may leave specks, and pockets that no trunk could reach.
    const TreePaths paths(graph_);
    std::vector<double> distances_mm(places_.size(), HUGE_VAL);
    std::vector<TreePaths::Step> largest;
    for (int sample = 0; sample < this->samples(); ++sample) {
        if (distances_mm[sample] < HUGE_VAL) continue;
        distances_mm[sample] = 0;
        if (std::vector piece = paths.spread(distances_mm, {&sample, 1}); piece.size() > largest.size())
            largest = std::move(piece);
    }
    is_in_main_piece_.resize(places_.size());
    for (const TreePaths::Step& step : largest) is_in_main_piece_[step.node] = true;
}

Lining::Spot Lining::spot_of(int sample) const {
    const Spot own{samples_.points_mm[sample], samples_.normals[sample], sample};
    return project(own.point_mm, own.normal).value_or(own);
}

int Lining::find(const EndocardialPlace& place) const {
    // A turn around a cavity is about twice as long as the way from its apex to its base.
    constexpr double turn_length = 2;
    std::pair<double, int> nearest = {HUGE_VAL, 0};
    for (int sample = 0; sample < samples(); ++sample) {
        const double distance =
            std::hypot(places_[sample].apicobasal - place.apicobasal,
                       turn_length * std::remainder(places_[sample].rotational - place.rotational, 1));
        if (is_in_main_piece_[sample] && distance < nearest.first) nearest = {distance, sample};
    }
    return nearest.second;
}

std::optional<Lining::Spot> Lining::project(const Point& point_mm, const Vector& normal) const {
    constexpr double facing_away = -0.3;
    NearPoints near;
    tree_.find(point_mm, blended_samples, near);
    Spot spot{.sample = -1};
    double weights = 0;
    for (std::size_t at = 0; at < near.points.size(); ++at) {
        const auto sample = static_cast<int>(near.points[at]);
        if (dot(samples_.normals[sample], normal) < facing_away) continue;
        const double square = near.squares[at] / (spacing_mm() * spacing_mm());
        if (spot.sample < 0 && square > 1.7) return std::nullopt;
        if (spot.sample < 0) spot.sample = sample;
        const double weight = std::exp(-square / 3);
        add_times(spot.point_mm, weight, samples_.points_mm[sample]);
        add_times(spot.normal, weight, samples_.normals[sample]);
        weights += weight;
    }
    const std::optional<Vector> unit = unit_across(spot.normal, {});
    if (!unit) return std::nullopt;
    const double height_mm = dot(difference(point_mm, times(1 / weights, spot.point_mm)), *unit);
    spot = {point_mm, *unit, spot.sample};
    add_times(spot.point_mm, -height_mm, *unit);
    return spot;
}

std::vector<Point> Lining::path_mm(int from, int to) const {
    constexpr int smoothing_rounds = 6;
    std::vector<double> distances_mm(samples(), HUGE_VAL);
    distances_mm[to] = 0;
    std::vector<int> edge_to(samples(), -1);
    for (const auto& [node, edge] : TreePaths(graph_).spread(distances_mm, {&to, 1})) edge_to[node] = edge;
    std::vector<Spot> spots = {spot_of(from)};
    for (int sample = from; edge_to[sample] >= 0;)
        spots.push_back(spot_of(sample = graph_.other_end(edge_to[sample], sample)));
    for (int round = 0; round < smoothing_rounds; ++round) {
        for (std::size_t at = 1; at + 1 < spots.size(); ++at) {
            Point middle_mm = times(0.5, spots[at - 1].point_mm);
            add_times(middle_mm, 0.5, spots[at + 1].point_mm);
            spots[at] = project(middle_mm, spots[at].normal).value_or(spots[at]);
        }
    }
    std::vector<Point> points_mm;
    for (const Spot& spot : std::span(spots).subspan(1)) points_mm.push_back(spot.point_mm);
    return points_mm;
}

}  // namespace tecido
