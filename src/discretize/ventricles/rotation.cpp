#include "discretize/ventricles/rotation.hpp"

#include <numbers>

#include "base/quantile.hpp"

namespace tecido {

namespace {

constexpr double whole_turn = 2 * std::numbers::pi;

/// Leaves each part one piece.
void remove_specks(const IndexLists& neighbours, std::vector<WallPart>& parts) {
    const auto is_known = [](WallPart part) { return part != WallPart::unknown; };
    spread(neighbours, std::span(parts), is_known);
    std::array<std::vector<int>, 3> largest;
    for (int first = 0; first < neighbours.size(); ++first) {
        const WallPart part = std::exchange(parts[first], WallPart::unknown);
        if (!is_known(part)) continue;
        std::vector<int> piece = {first};
        for (std::size_t next = 0; next < piece.size(); ++next) {
            for (const int other : neighbours[piece[next]]) {
                if (parts[other] != part) continue;
                parts[other] = WallPart::unknown;
                piece.push_back(other);
            }
        }
        if (std::vector<int>& best = largest.at(static_cast<int>(part)); piece.size() > best.size())
            best.swap(piece);
    }
    for (int part = 0; part < 3; ++part) {
        for (const int node : largest.at(part)) parts[node] = static_cast<WallPart>(part);
    }
    spread(neighbours, std::span(parts), is_known);
}

}  // namespace

Rotation::Rotation(const WallLattice& lattice, const Meridians& meridians, const VentricleAxes& axes,
                   std::vector<WallPart> parts)
    : meridians_(meridians), origin_mm_(axes.cavity_mm), parts_(std::move(parts)) {
    const Vector upwards =
        unit_across(difference(axes.cavity_mm, axes.apex_mm), {}).value_or(Vector{0, 0, 1});
    rightwards_ = unit_across(axes.rightwards, upwards).value_or(Vector{-1, 0, 0});
    forwards_ = times(axes.handedness, cross(upwards, rightwards_));
    junctions_[0].fill(-whole_turn / 6);
    junctions_[1].fill(whole_turn / 6);
    if (parts_.empty()) return;
    remove_specks(meridians.coarse().neighbours, parts_);
    find_junctions();
    span_right_wall(lattice);
}

double Rotation::angle_of(const Point& point_mm) const {
    const Vector offset_mm = difference(point_mm, origin_mm_);
    return std::atan2(dot(offset_mm, forwards_), dot(offset_mm, rightwards_));
}

void Rotation::find_junctions() {
    // Towards the apex the junctions meet, and at the base they follow the valves. The angles of the levels
    // in between go on there.
    constexpr int lowest = 3;
    constexpr int highest = 6;
    const CoarseWall& coarse = meridians_.coarse();
    std::array<std::array<std::vector<double>, levels>, 2> angles;
    for (int node = 0; node < coarse.nodes(); ++node) {
        const auto is_left = [&](int other) { return parts_[other] == WallPart::left_free_wall; };
        if (is_left(node) || std::ranges::none_of(coarse.neighbours[node], is_left)) continue;
        const double level = levels * meridians_.share_at(coarse.sites[node].position_mm);
        const double angle = angle_of(coarse.sites[node].position_mm);
        if (level >= lowest && level < highest + 1)
            angles.at(angle > 0 ? 1 : 0).at(static_cast<int>(level)).push_back(angle);
    }
    for (int side = 0; side < 2; ++side) {
        std::array<double, levels>& own = junctions_.at(side);
        for (int level = highest; level >= lowest; --level)
            own.at(level) = quantile(angles.at(side).at(level), 0.5).value_or(own.at(level + 1));
        for (int level = 0; level < levels; ++level)
            own.at(level) = own.at(std::clamp(level, lowest, highest));
    }
}

void Rotation::span_right_wall(const WallLattice& lattice) {
    const CoarseWall& coarse = meridians_.coarse();
    const auto is_right = [&](int node) { return parts_[node] == WallPart::right_free_wall; };
    const CoarseWall& right = right_wall_.emplace(lattice, [&](int cell) {
        const int node = coarse.node_of_site[cell];
        return node >= 0 && (is_right(node) || (parts_[node] == WallPart::left_free_wall &&
                                                std::ranges::any_of(coarse.neighbours[node], is_right)));
    });
    const double middle = (junctions_[0][0] + junctions_[1][0]) / 2;
    std::array<WallBoundary, 2> ridges;  // anterior, posterior
    for (int node = 0; node < right.nodes(); ++node) {
        const Site& site = right.sites[node];
        if (!is_right(coarse.node_of_site[site.node]))
            ridges.at(angle_of(site.position_mm) > middle ? 0 : 1).nodes.push_back(node);
    }
    if (ridges[0].nodes.empty() || ridges[1].nodes.empty()) return right_wall_.reset();
    const std::vector<float> potential = std::move(solve_laplace(right, ridges)[0]);
    right_shares_ =
        share_of_path(right, potential, gradient_of(right, potential), ridges[1].nodes, ridges[0].nodes);
}

WallPart Rotation::part_at(const Point& point_mm) const {
    const int node = parts_.empty() ? -1 : meridians_.coarse().node_at(point_mm);
    return node < 0 ? WallPart::unknown : parts_[node];
}

double Rotation::at(const Point& point_mm, double apicobasal, WallPart part) const {
    const double place = std::clamp(levels * apicobasal - 0.5, 0.0, levels - 1.001);
    const auto junction = [&](int side) {
        const auto level = static_cast<int>(place);
        return std::lerp(junctions_.at(side).at(level), junctions_.at(side).at(level + 1), place - level);
    };
    const double width = junction(1) - junction(0);
    const double behind = junction(0) - angle_of(point_mm);
    if (part == WallPart::right_free_wall) {
        const double share = right_wall_ ? right_wall_->value_at(right_shares_, point_mm) : NAN;
        return 2.0 / 3 * std::clamp(std::isnan(share) ? -behind / width : share, 0.0, 1.0);
    }
    if (behind < 0 && behind >= -width) return 1 + behind / width / 3;
    return 2.0 / 3 * (behind < 0 ? behind + whole_turn : behind) / (whole_turn - width);
}

int aha_segment(double apicobasal, double rotational) {
    const auto ring = std::ranges::lower_bound(aha_levels, apicobasal) - aha_levels.begin();
    if (ring == 0) return 17;
    const int sectors = ring == 1 ? 4 : 6;
    const auto sector = static_cast<int>(std::lround((rotational - anterior_rotational + 1) * sectors));
    return static_cast<int>(19 - 6 * ring) + sector % sectors;
}

}  // namespace tecido
