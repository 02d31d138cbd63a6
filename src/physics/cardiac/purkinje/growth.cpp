#include "physics/cardiac/purkinje/growth.hpp"

#include <numbers>

#include "base/job.hpp"
#include "base/random.hpp"
#include "physics/cardiac/purkinje/lining.hpp"

namespace tecido {

namespace {

enum BranchTag : int {
    network_tag,
    his_tag,
    left_bundle_tag,
    left_anterior_tag,
    left_septal_tag,
    left_posterior_tag,
    right_bundle_tag
};

// The trunks pass these places of the septum.
constexpr EndocardialPlace septal_crest = {0.92, 0.85};
constexpr EndocardialPlace left_division = {0.76, 0.84};
constexpr EndocardialPlace moderator_band = {0.55, 0.78};

/// The fractal network of one endocardium, after Sahli Costabal et al. (2016): each branch divides in two,
/// bends away from the others, and ends where it meets one. Here the branches nearest to the trunks grow
/// first, and gaps are filled afterwards.
class Network {
public:
    using Test = bool (*)(const EndocardialPlace&);

    Network(Tree& tree, const Lining& lining, const GrowthSettings& settings, double length_mm,
            std::string_view name, Test is_insulated)
        : tree_(tree),
          lining_(lining),
          settings_(settings),
          length_mm_(length_mm),
          is_insulated_(is_insulated),
          random_(settings.seed, name) {}

    void sprout(int node, int sample) {
        constexpr int shoots = 4;
        const Lining::Spot spot = lining_.spot_of(sample);
        const Vector some = unit_across({1, 0, 0}, spot.normal).value_or(Vector{0, 1, 0});
        const double first_angle = 2 * std::numbers::pi * random_.uniform(2 * draws_++);
        const int family = families_++;
        for (int shoot = 0; shoot < shoots; ++shoot)
            shoots_.emplace(
                0, Shoot{node, spot,
                         turned(some, spot.normal, first_angle + 2 * std::numbers::pi * shoot / shoots),
                         family, family});
    }

    void grow() {
        for (bool has_grown = true; has_grown;) {
            grow_shoots();
            const int nodes = tree_.nodes();
            for (int sample = 0; sample < lining_.samples(); ++sample) fill_gap(sample);
            has_grown = tree_.nodes() > nodes;
        }
    }

private:
    /// A family is the branches that start at one node.
    struct Shoot {
        int node;
        Lining::Spot spot;
        Vector direction;
        int family;
        int mothers_family;
    };
    struct Grown {
        int node;
        Lining::Spot spot;
        int family;
    };

    static Vector turned(const Vector& direction, const Vector& normal, double angle) {
        Vector result = times(std::cos(angle), direction);
        add_times(result, std::sin(angle), cross(normal, direction));
        return result;
    }

    [[nodiscard]] bool is_free(int sample) const {
        const EndocardialPlace& place = lining_.place_of(sample);
        return place.apicobasal <= settings_.extent && !is_insulated_(place);
    }

    [[nodiscard]] Voxel cell_of(const Point& point_mm) const {
        Voxel cell;
        for (int axis = 0; axis < 3; ++axis)
            cell.at(axis) = static_cast<int>(std::floor(point_mm.at(axis) / length_mm_));
        return cell;
    }

    /// Within a branch's length, on the same side of the cavity, and of neither family. Null if there is
    /// none.
    [[nodiscard]] const Grown* find_nearest(const Lining::Spot& spot, int family, int other_family) const {
        const Voxel centre = cell_of(spot.point_mm);
        const Grown* nearest = nullptr;
        double least_mm2 = length_mm_ * length_mm_;
        for (int index = 0; index < 27; ++index) {
            const auto cell = grown_.find(
                {centre[0] + index % 3 - 1, centre[1] + index / 3 % 3 - 1, centre[2] + index / 9 - 1});
            if (cell == grown_.end()) continue;
            for (const Grown& other : cell->second) {
                const Vector apart_mm = difference(other.spot.point_mm, spot.point_mm);
                if (dot(apart_mm, apart_mm) >= least_mm2 || other.family == family ||
                    other.family == other_family || dot(other.spot.normal, spot.normal) < -0.5)
                    continue;
                least_mm2 = dot(apart_mm, apart_mm);
                nearest = &other;
            }
        }
        return nearest;
    }

    /// Takes a shoot one step further, unless it ends there.
    bool advance(Shoot& shoot, double step_mm) {
        constexpr double meeting_lengths = 0.25;
        constexpr double repulsion_a_length = 0.6;
        Point point_mm = shoot.spot.point_mm;
        add_times(point_mm, step_mm, shoot.direction);
        const std::optional<Lining::Spot> spot = lining_.project(point_mm, shoot.spot.normal);
        if (!spot || (!is_free(spot->sample) && is_free(shoot.spot.sample))) return false;
        if (const Grown* other = find_nearest(*spot, shoot.family, shoot.mothers_family)) {
            const Vector away_mm = difference(spot->point_mm, other->spot.point_mm);
            if (length_of(away_mm) < meeting_lengths * length_mm_) return false;
            add_times(shoot.direction, repulsion_a_length * step_mm / (length_mm_ * length_of(away_mm)),
                      away_mm);
        }
        const std::optional<Vector> direction = unit_across(shoot.direction, spot->normal);
        if (!direction) return false;
        shoot.node = tree_.extend(shoot.node, spot->point_mm, network_tag);
        shoot.spot = *spot;
        shoot.direction = *direction;
        grown_[cell_of(spot->point_mm)].push_back({shoot.node, *spot, shoot.family});
        return true;
    }

    void grow_shoots() {
        constexpr double length_deviation = 0.3;
        while (!shoots_.empty()) {
            stop_if_asked();
            auto [distance_mm, shoot] = *shoots_.begin();
            shoots_.erase(shoots_.begin());
            const double length_mm =
                length_mm_ * std::clamp(1 + length_deviation * random_.normal(draws_++), 0.5, 1.5);
            int steps = std::max(3, static_cast<int>(std::ceil(length_mm / lining_.spacing_mm())));
            const double step_mm = length_mm / steps;
            while (steps > 0 && advance(shoot, step_mm)) --steps;
            if (steps > 0 || !is_free(shoot.spot.sample)) continue;
            const int family = families_++;
            for (const double angle : {-settings_.branch_angle, settings_.branch_angle})
                shoots_.emplace(
                    distance_mm + length_mm,
                    Shoot{shoot.node, shoot.spot, turned(shoot.direction, shoot.spot.normal, angle), family,
                          shoot.family});
        }
    }

    void fill_gap(int sample) {
        constexpr double gap_lengths = 0.7;
        if (!is_free(sample)) return;
        const Lining::Spot spot = lining_.spot_of(sample);
        const Grown* nearest = find_nearest(spot, -1, -1);
        if (nearest == nullptr) return;
        const Vector way_mm = difference(spot.point_mm, nearest->spot.point_mm);
        const std::optional<Vector> direction = unit_across(way_mm, nearest->spot.normal);
        if (length_of(way_mm) < gap_lengths * length_mm_ || !direction || !gaps_.insert(sample).second)
            return;
        shoots_.emplace(0, Shoot{nearest->node, nearest->spot, *direction, families_++, nearest->family});
        grow_shoots();
    }

    Tree& tree_;
    const Lining& lining_;
    const GrowthSettings& settings_;
    double length_mm_;
    Test is_insulated_;
    CounterRandom random_;
    std::uint64_t draws_ = 0;
    int families_ = 0;
    std::multimap<double, Shoot> shoots_;  ///< by their distance from a trunk
    std::map<Voxel, std::vector<Grown>> grown_;
    std::set<int> gaps_;  ///< the samples that a shoot has been sent to
};

/// The end of a trunk so far.
struct TrunkEnd {
    int node;
    int sample;
};

TrunkEnd lead_trunk(Tree& tree, const Lining& lining, TrunkEnd end, const EndocardialPlace& place,
                    BranchTag tag) {
    const int sample = lining.find(place);
    for (const Point& point_mm : lining.path_mm(end.sample, sample))
        end.node = tree.extend(end.node, point_mm, tag);
    return {end.node, sample};
}

TrunkEnd leave_bundle_of_his(Tree& tree, int fork, const Lining& lining, BranchTag tag) {
    const int sample = lining.find(septal_crest);
    return {tree.extend(fork, lining.spot_of(sample).point_mm, tag), sample};
}

}  // namespace

Tree grow_tree(const VentricleFields& ventricles, const GrowthSettings& settings) {
    // As shares of the long axis.
    constexpr double his_length = 0.1;
    constexpr double usual_branch_length = 0.07;
    constexpr double shortest_branch_length = 0.015;
    ventricles.need_septum();
    const VentricleAxes& axes = ventricles.axes();
    const Vector upwards_mm = difference(axes.base_mm, axes.apex_mm);
    const double long_axis_mm = length_of(upwards_mm);
    const double length_mm = settings.branch_length_mm.value_or(usual_branch_length * long_axis_mm);
    if (length_mm < shortest_branch_length * long_axis_mm || length_mm > long_axis_mm / 2)
        throw InputError(settings.place,
                         "branches of {:.3g} mm do not suit ventricles that are {:.3g} mm long. Give a "
                         "branch_length from {:.2g} to {:.2g} mm.",
                         length_mm, long_axis_mm, 1.05 * shortest_branch_length * long_axis_mm,
                         0.47 * long_axis_mm);

    const Lining left(ventricles, ventricles.endocardia()[0]);
    std::optional<Lining> right;
    if (axes.has_right_ventricle) right.emplace(ventricles, ventricles.endocardia()[1]);
    Point fork_mm = times(0.25 * his_length, upwards_mm);
    for (const Lining* side : {&left, right ? &*right : &left})
        add_times(fork_mm, 0.5, side->spot_of(side->find(septal_crest)).point_mm);
    Tree tree{.lines = {.points = {fork_mm},
                        .tag_names = {{"his", his_tag},
                                      {"left_bundle", left_bundle_tag},
                                      {"left_anterior", left_anterior_tag},
                                      {"left_septal", left_septal_tag},
                                      {"left_posterior", left_posterior_tag}}}};
    add_times(tree.lines.points[0], his_length, upwards_mm);
    const int fork = tree.extend(0, fork_mm, his_tag);

    const TrunkEnd division = lead_trunk(tree, left, leave_bundle_of_his(tree, fork, left, left_bundle_tag),
                                         left_division, left_bundle_tag);
    Network left_network(tree, left, settings, length_mm, "left",
                         [](const EndocardialPlace&) { return false; });
    for (const auto& [place, tag] : {std::pair{settings.left_anterior, left_anterior_tag},
                                     {settings.left_septal, left_septal_tag},
                                     {settings.left_posterior, left_posterior_tag}}) {
        const TrunkEnd end = lead_trunk(tree, left, division, place, tag);
        left_network.sprout(end.node, end.sample);
    }
    left_network.grow();
    if (right) {
        tree.lines.tag_names["right_bundle"] = right_bundle_tag;
        TrunkEnd end = lead_trunk(tree, *right, leave_bundle_of_his(tree, fork, *right, right_bundle_tag),
                                  moderator_band, right_bundle_tag);
        // That band runs free, across the cavity.
        end.sample = right->find(settings.right_bundle);
        end.node = tree.extend(end.node, right->spot_of(end.sample).point_mm, right_bundle_tag);
        // The upper septum has no junctions on its right face, and so is activated from the left.
        Network right_network(tree, *right, settings, length_mm, "right", [](const EndocardialPlace& place) {
            return place.rotational > 2.0 / 3 && place.apicobasal > moderator_band.apicobasal;
        });
        right_network.sprout(end.node, end.sample);
        right_network.grow();
    }
    tree.find_ends();
    return tree;
}

}  // namespace tecido
