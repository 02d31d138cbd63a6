#include "discretize/ventricles/ventricles.hpp"

#include <algorithm>

#include "base/side_work.hpp"
#include "device/disk_cache.hpp"
#include "discretize/ventricles/face_distances.hpp"

namespace tecido {

namespace {

struct Frame {
    Vector fibre;
    Vector sheet;
};

/// Where the vector has no such part, as on the apex, any direction across will do.
Vector direction_across(const Vector& vector, const Vector& unit) {
    if (const std::optional<Vector> found = unit_across(vector, unit)) return *found;
    return unit_across({1, 0, 0}, unit).value_or(Vector{0, 1, 0});
}

Vector unit_of(const Vector& vector) { return direction_across(vector, {}); }

Vector mixed(double first_weight, const Vector& first, double second_weight, const Vector& second) {
    Vector sum = times(first_weight, first);
    add_times(sum, second_weight, second);
    return sum;
}

Frame apply_rule(const FibreRule& rule, double depth, const Vector& outwards, const Vector& to_base) {
    const Vector across = unit_of(outwards);
    const Vector upwards = direction_across(to_base, across);
    const double helix = std::lerp(rule.helix[0], rule.helix[1], depth);
    const double tilt = std::lerp(rule.sheet_angle[0], rule.sheet_angle[1], depth);
    const Vector fibre = mixed(std::cos(helix), cross(upwards, across), std::sin(helix), upwards);
    return {fibre, mixed(std::cos(tilt), across, std::sin(tilt), cross(across, fibre))};
}

/// A direction's sign means nothing, so the two are first made to agree.
Vector blend(double first_weight, const Vector& first, double second_weight, const Vector& second) {
    return mixed(first_weight, first, std::copysign(second_weight, dot(first, second)), second);
}

/// The solutions of a large wall are cached by its content.
std::vector<std::vector<float>> solve_or_recall(const Wall& wall, std::span<const WallBoundary> boundaries) {
    // Raise it with any change to `solve_laplace`.
    constexpr int format = 1;
    constexpr int fewest_nodes = 100'000;
    if (wall.nodes() < fewest_nodes) return solve_laplace(wall, boundaries);
    std::string key = fmt::format("laplace {} {}", format, identity_of(wall));
    for (const WallBoundary& boundary : boundaries) {
        std::vector<int> nodes = boundary.nodes;
        for (const int face : boundary.faces)
            std::ranges::copy(wall.faces[face].nodes, std::back_inserter(nodes));
        key += digest_of(std::as_bytes(std::span(nodes)));
    }
    const std::string bytes = cached_bulk(key, [&] {
        std::string all;
        for (const std::vector<float>& values : solve_laplace(wall, boundaries))
            all.append(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
        return all;
    });
    std::vector solutions(boundaries.size() - 1, std::vector<float>(wall.nodes()));
    for (std::size_t at = 0; std::vector<float>& values : solutions)
        at += bytes.copy(reinterpret_cast<char*>(values.data()), std::span(values).size_bytes(), at);
    return solutions;
}

double mean_over(std::span<const int> nodes, std::span<const float> values) {
    double sum = 0;
    for (const int node : nodes) sum += values[node];
    return sum / static_cast<double>(nodes.size());
}

}  // namespace

std::pair<double, Vector> Ventricles::Potential::mean(std::span<const int> nodes) const {
    std::pair<double, Vector> mean = {};
    if (values.empty()) return mean;
    const double weight = 1 / static_cast<double>(nodes.size());
    for (const int node : nodes) {
        mean.first += weight * std::clamp(values[node], 0.0F, 1.0F);
        add_times(mean.second, weight, widened(gradients[node]));
    }
    return mean;
}

Ventricles::Ventricles(const Wall& wall, WallLattice lattice, const VentricleSurfaces& surfaces,
                       const FibreRule& rule, const Landmarks& given)
    : rule_(rule),
      axes_(find_axes(wall, surfaces, given)),
      lattice_(std::move(lattice)),
      meridians_(wall, lattice_, surfaces, axes_) {
    for (auto* angles : {&rule_.helix, &rule_.sheet_angle}) {
        for (double& angle : *angles) angle *= axes_.handedness;
    }
    std::vector<WallBoundary> boundaries = {{surfaces.epicardium}, {surfaces.endocardium}};
    if (axes_.has_right_ventricle) boundaries.insert(boundaries.begin() + 1, {surfaces.right_endocardium});
    side_by_side(
        [&] {
            for (Potential* potential = &epicardium_;
                 std::vector<float>& values : solve_or_recall(wall, boundaries)) {
                potential->gradients = gradient_of(wall, values);
                std::exchange(potential, &right_)->values = std::move(values);
            }
            rotation_.emplace(lattice_, meridians_, axes_, coarse_parts(wall));
        },
        [&] {
            left_mm_ = distances_from(wall, surfaces.endocardium);
            right_mm_ = distances_from(wall, surfaces.right_endocardium);
            outer_mm_ = distances_from(wall, surfaces.epicardium);
        });
}

WallPart Ventricles::find_part(std::span<const int> nodes, WallPart likely) const {
    const Vector to_outer = epicardium_.mean(nodes).second;
    const Vector to_right = right_.mean(nodes).second;
    std::array slopes = {length_of(to_right), length_of(mixed(1, to_outer, 1, to_right)),
                         length_of(to_outer)};
    const double slight_per_mm = 0.002 / lattice_.spacing_mm();
    if (std::ranges::max(slopes) < slight_per_mm) return likely;
    if (likely != WallPart::unknown) slopes.at(static_cast<int>(likely)) -= slight_per_mm;
    return static_cast<WallPart>(std::ranges::min_element(slopes) - slopes.begin());
}

std::vector<WallPart> Ventricles::coarse_parts(const Wall& wall) const {
    if (!axes_.has_right_ventricle) return {};
    const CoarseWall& coarse = meridians_.coarse();
    std::vector<WallPart> parts(coarse.nodes(), WallPart::unknown);
    for (int node = 0; node < wall.nodes(); node += wall.nodes() / coarse.nodes() / 2 | 1) {
        if (WallPart& part = parts[coarse.node_at(wall.sites[node].position_mm)]; part == WallPart::unknown)
            part = find_part(std::array{node}, part);
    }
    return parts;
}

WallPart Ventricles::part_at(const Spot& spot) const {
    return axes_.has_right_ventricle ? find_part(spot.nodes, rotation_.value().part_at(spot.position_mm))
                                     : WallPart::left_free_wall;
}

Ventricles::Local Ventricles::at(const Spot& spot) const {
    const std::span<const int> nodes = spot.nodes;
    const Vector to_base = meridians_.to_base(spot.position_mm);
    const auto [outer, to_outer] = epicardium_.mean(nodes);
    const auto [right, to_right] = right_.mean(nodes);
    // The septum is the left ventricle's wall, with the right cavity in the place of the epicardium.
    const Vector from_left = mixed(1, to_outer, 1, to_right);
    const Frame left_wall = apply_rule(rule_, std::min(1.0, outer + right), from_left, to_base);
    if (right_.values.empty()) return {outer, 0, left_wall.fibre, left_wall.sheet};

    // Where the walls meet, each counts by the flux that crosses it.
    const Frame right_wall = apply_rule(rule_, outer, to_outer, to_base);
    const double left_flux = length_of(from_left);
    const double right_flux = std::min(length_of(to_outer), length_of(to_right));
    const double share = right_flux * right_flux / (left_flux * left_flux + right_flux * right_flux + 1e-30);
    const Vector fibre = unit_of(blend(1 - share, left_wall.fibre, share, right_wall.fibre));
    return {outer, std::lerp(right / std::max({1 - outer, right, 1e-3}), 1.0, share), fibre,
            direction_across(blend(1 - share, left_wall.sheet, share, right_wall.sheet), fibre)};
}

double Ventricles::apicobasal(const Spot& spot) const {
    const Vector axis = difference(axes_.base_mm, axes_.apex_mm);
    return dot(difference(spot.position_mm, axes_.apex_mm), axis) / dot(axis, axis);
}

double Ventricles::endocardial_depth_mm(const Spot& spot) const {
    double sum_mm = 0;
    for (const int node : spot.nodes) sum_mm += std::min(left_mm_[node], right_mm_[node]);
    return sum_mm / static_cast<double>(spot.nodes.size());
}

double Ventricles::transventricular(const Spot& spot) const {
    return mean_over(spot.nodes, right_mm_) < mean_over(spot.nodes, left_mm_) ? 1 : 0;
}

double Ventricles::wall_transmural(const Spot& spot) const {
    const double left_mm = mean_over(spot.nodes, left_mm_);
    const double right_mm = mean_over(spot.nodes, right_mm_);
    const double inner_mm = std::min(left_mm, right_mm);
    const double outer_mm = std::min(mean_over(spot.nodes, outer_mm_), std::abs(left_mm - right_mm) / 2);
    return inner_mm > 0 ? inner_mm / (inner_mm + outer_mm) : 0;
}

double Ventricles::wall_apicobasal(const Spot& spot) const {
    const double share = meridians_.share_at(spot.position_mm);
    return std::clamp(std::isnan(share) ? apicobasal(spot) : share, 0.0, 1.0);
}

double Ventricles::rotational(const Spot& spot) const {
    return rotation_.value().at(spot.position_mm, wall_apicobasal(spot), part_at(spot));
}

double Ventricles::aha(const Spot& spot) const {
    if (part_at(spot) == WallPart::right_free_wall) return 0;
    const double level = wall_apicobasal(spot);
    return aha_segment(level, rotation_.value().at(spot.position_mm, level, WallPart::left_free_wall));
}

}  // namespace tecido
