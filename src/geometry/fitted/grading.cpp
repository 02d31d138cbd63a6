#include "geometry/fitted/grading.hpp"

#include <bit>

#include "base/host.hpp"
#include "base/random.hpp"
#include "expr/interpreter.hpp"

namespace tecido {

namespace {

/// The search starts from blocks of cells that are so many levels above the lattice.
constexpr int block_levels = 3;
/// A cube may be this share of the radius of a sphere.
constexpr double largest_bend = 0.2;

/// A surface as it lies in one cube, in units of the cube's side.
struct LocalSurface {
    int index = 0;  ///< among the surfaces; or -1 for a side of the box
    double distance = 0;
    Vector normal = {};
    double bend = 0;
    bool is_solid = true;

    /// The least move from the centre on to it.
    [[nodiscard]] Vector foot() const { return times(-distance, normal); }
};

/// Judges the cubes of one level.
class CubeJudge {
public:
    CubeJudge(const FittedShape& shape, const ShapeSurfaces& surfaces, const CellLattice& lattice)
        : shape_(shape), surfaces_(surfaces), lattice_(lattice), bounds_mm_(lattice_.bounds_mm()) {}

    enum Verdict : char { plain, near_surface, kinked, curved, singular, bent };

    /// `side` is that of the cubes, in cells.
    void judge(std::span<const LatticeIndex> cubes, double side, std::span<Verdict> verdicts) const {
        const int corners = 1 << lattice_.dimension;
        std::vector<Site> sites;
        for (const LatticeIndex& cube : cubes) {
            for (int corner = 0; corner <= corners; ++corner) {
                Vector offset = {};
                for (int axis = 0; axis < 3 && corner < corners; ++axis)
                    offset[axis] = (corner >> axis & 1) - 0.5;
                sites.push_back({position_mm(cube, side, offset)});
            }
        }
        std::vector<std::vector<LocalSurface>> near(cubes.size());
        for (int index = 0; index < std::ssize(surfaces_.surfaces); ++index) {
            const std::vector<double> values = surfaces_.surfaces[index].at(sites);
            for (std::size_t at = 0; at < cubes.size(); ++at) {
                if (const auto local =
                        localise(index, std::span(values).subspan(at * (corners + 1), corners + 1)))
                    near[at].push_back(*local);
            }
        }
        for (std::size_t at = 0; at < cubes.size(); ++at)
            verdicts[at] = near[at].empty() ? plain
                           : side > 1       ? near_surface
                                            : judge_cube(cubes[at], side, near[at]);
    }

private:
    [[nodiscard]] Point position_mm(const LatticeIndex& cube, double side, const Vector& from_centre) const {
        Point point_mm = lattice_.position_mm(cube, side);
        for (int axis = 0; axis < lattice_.dimension; ++axis)
            point_mm[axis] += (0.5 + from_centre[axis]) * side * lattice_.step_mm[axis];
        return point_mm;
    }

    /// From its values at the corners and then the centre. Empty if it is far.
    [[nodiscard]] std::optional<LocalSurface> localise(int index, std::span<const double> values) const {
        const int corners = static_cast<int>(values.size()) - 1;
        double mean = 0;
        Vector slope = {};
        for (int corner = 0; corner < corners; ++corner) {
            mean += values[corner] / corners;
            for (int axis = 0; axis < lattice_.dimension; ++axis)
                slope[axis] += ((corner >> axis & 1) - 0.5) * 4 * values[corner] / corners;
        }
        const double bulge = std::abs(mean - values.back());
        const double steepness = std::max(length_of(slope), 1e-3 * bulge);
        const double reach =
            0.51 * (std::abs(slope[0]) + std::abs(slope[1]) + std::abs(slope[2])) + 1.5 * bulge;
        if (!(std::abs(values.back()) < reach)) return std::nullopt;
        return LocalSurface{index, values.back() / steepness, times(1 / steepness, slope),
                            8 * bulge / steepness / (lattice_.dimension - 1), index < surfaces_.solid_end};
    }

    /// The same for two points only if they are in the same regions; -1 outside.
    [[nodiscard]] double zone_at(const Point& point_mm) const {
        for (int axis = 0; axis < lattice_.dimension; ++axis) {
            if (point_mm[axis] < bounds_mm_[0][axis] || point_mm[axis] > bounds_mm_[1][axis]) return -1;
        }
        return zones_.at(Site{point_mm});
    }

    static Field weigh(const Field& is_inside, std::vector<Field> conditions) {
        conditions.push_back(is_inside);
        const auto formula = [](std::span<const Expr> holds) {
            const Expr zero = holds[0].number(0);
            Expr sum = zero;
            for (std::size_t at = 0; at + 1 < holds.size(); ++at)
                sum = sum + select(holds[at], zero.number(1 + CounterRandom(1, "zones").uniform(at)), zero);
            return select(holds.back(), sum, zero.number(-1));
        };
        return Field::combine(conditions, formula, {});
    }

    /// How rough the solution is along the line where two surfaces meet. `solid` is the second.
    [[nodiscard]] Verdict judge_edge(const std::function<Point(const Vector&)>& point_at,
                                     const LocalSurface& first, const LocalSurface& solid) const {
        const double cosine = dot(first.normal, solid.normal);
        const double squared_sine = 1 - cosine * cosine;
        if (squared_sine < 0.06) return plain;
        // The point that is at given distances from both.
        const auto beside = [&](double from_first, double from_solid) {
            const double one = from_first - first.distance;
            const double other = from_solid - solid.distance;
            Vector offset = times((one - cosine * other) / squared_sine, first.normal);
            add_times(offset, (other - cosine * one) / squared_sine, solid.normal);
            return offset;
        };
        if (std::ranges::any_of(beside(0, 0), [](double part) { return std::abs(part) > 0.6; })) return plain;
        constexpr double aside = 0.2;
        std::array<double, 4> zones{};
        for (int quadrant = 0; quadrant < 4; ++quadrant)
            zones.at(quadrant) =
                zone_at(point_at(beside(quadrant % 2 == 0 ? -aside : aside, quadrant < 2 ? -aside : aside)));
        const auto outside = std::ranges::count(zones, -1.0);
        const bool changes_across_first = zones[0] != zones[1] || zones[2] != zones[3];
        const bool changes_across_solid = zones[0] != zones[2] || zones[1] != zones[3];
        // Neither an outer corner nor an interface that meets the boundary squarely is singular.
        if (changes_across_first && changes_across_solid &&
            (outside < 2 || (outside == 2 && std::abs(cosine) > 0.2)))
            return singular;
        if (outside != 2 || (zones[0] < 0) != (zones[1] < 0)) return plain;
        const auto ends_here = [&](const Field& parts) {
            return parts.at(Site{point_at(beside(-aside, 0))}) != parts.at(Site{point_at(beside(aside, 0))});
        };
        return ends_here(electrodes_) ? singular : ends_here(boundaries_) ? kinked : plain;
    }

    /// Whether the zone at a point would differ on the other side of a surface. A thin layer shows only so.
    [[nodiscard]] bool decides_zone(int surface, const Point& point_mm) const {
        Interpreter inside(surfaces_.inside, surfaces_.solid_end, 2);
        Interpreter regions(surfaces_.regions, surfaces_.solid_end, 2);
        for (int input = 0; input < surfaces_.solid_end; ++input) {
            const double sign = surfaces_.surfaces[input].at(Site{point_mm}) < 0 ? -1 : 1;
            inside.input(input)[0] = regions.input(input)[0] = sign;
            inside.input(input)[1] = regions.input(input)[1] = input == surface ? -sign : sign;
        }
        inside.run();
        regions.run();
        bool differs = false;
        for (int region = 0; region < std::ssize(surfaces_.regions.outputs); ++region)
            differs = differs || regions.output(region)[0] != regions.output(region)[1];
        return inside.output(0)[0] != inside.output(0)[1] || (differs && inside.output(0)[0] != 0);
    }

    [[nodiscard]] Verdict judge_cube(const LatticeIndex& cube, double side,
                                     std::vector<LocalSurface>& near) const {
        const auto point_at = [&](const Vector& offset) { return position_mm(cube, side, offset); };
        const std::size_t own = near.size();
        for (int axis = 0; axis < lattice_.dimension; ++axis) {
            if (cube[axis] == 0) near.push_back({-1, 0.5, unit_axes.at(axis)});
            if ((cube[axis] + 1) * side == lattice_.cells[axis])
                near.push_back({-1, -0.5, unit_axes.at(axis)});
        }
        const bool is_on_wall = std::ranges::any_of(
            near, [&](const LocalSurface& surface) { return surface.index < surfaces_.outer_end; });
        const bool is_coarsened = side * lattice_.step_mm[0] > 1.4 * shape_.lattice.step_mm[0];
        const double allowed_bend = is_coarsened ? largest_bend / 4 : largest_bend;
        Verdict verdict = plain;
        for (std::size_t at = 0; at < own; ++at) {
            const LocalSurface& surface = near[at];
            const auto zone_beside = [&](double distance) {
                return zone_at(point_at(times(distance - surface.distance, surface.normal)));
            };
            // One that is this bent may lie anywhere in the cube.
            if (surface.bend > 1 && (is_on_wall || (surface.is_solid && zone_at(point_at({})) >= 0)))
                return bent;
            if (surface.is_solid && surface.bend > allowed_bend &&
                (zone_beside(-0.3) != zone_beside(0.3) ||
                 decides_zone(surface.index, point_at(surface.foot())))) {
                if (surface.bend > 2 * largest_bend) return bent;
                verdict = std::max(verdict, curved);
            }
            for (std::size_t other = 0; other < near.size(); ++other) {
                if (other == at || !near[other].is_solid || (surface.is_solid && other < at)) continue;
                const Verdict edge = judge_edge(point_at, surface, near[other]);
                if (edge != plain && surface.bend > largest_bend / (edge == singular ? 5 : 2)) return bent;
                verdict = std::max(verdict, edge);
            }
        }
        return verdict;
    }

    const FittedShape& shape_;
    const ShapeSurfaces& surfaces_;
    const CellLattice& lattice_;
    std::array<Point, 2> bounds_mm_;
    Field zones_ = weigh(shape_.is_inside, shape_.regions);
    Field boundaries_ = weigh(1.0, shape_.boundaries);
    Field electrodes_ = weigh(1.0, shape_.electrodes);
};

bool is_cube(const CellLattice& lattice, const LatticeIndex& cube, double side) {
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        if (cube[axis] < 0 || cube[axis] * side >= lattice.cells[axis]) return false;
    }
    return true;
}

/// `lattice` is the shape's, or has larger cells.
Grading grade_from(const CellLattice& lattice, const FittedShape& shape, const ShapeSurfaces& surfaces,
                   double most_nodes) {
    const int levels =
        std::min(20, std::countl_zero(static_cast<unsigned>(std::ranges::max(lattice.cells))) - 2);
    const int coarse_levels = std::ilogb(lattice.step_mm[0] / shape.lattice.step_mm[0]);
    const int singular_levels = coarse_levels + (lattice.dimension == 2 ? 6 : 3);
    Grading grading{.lattice = lattice, .steps = 1 << levels};
    const CubeJudge judge(shape, surfaces, lattice);
    CellLattice blocks = lattice;
    for (int& count : blocks.cells) count = ((count - 1) >> block_levels) + 1;
    std::vector<LatticeIndex> cubes(blocks.cell_count());
    for (std::int64_t number = 0; number < std::ssize(cubes); ++number)
        cubes[number] = blocks.cell_at(number);
    for (int level = -block_levels; level < std::min(levels, 12); ++level) {
        const double side = std::ldexp(1, -level);
        std::vector<CubeJudge::Verdict> verdicts(cubes.size());
        parallel_ranges(std::ssize(cubes), 256, [&](std::int64_t begin, std::int64_t end) {
            judge.judge(std::span(cubes).subspan(begin, end - begin), side,
                        std::span(verdicts).subspan(begin));
        });
        // Each with how far its neighbours are halved too, so that sizes change slowly.
        std::vector<std::pair<LatticeIndex, int>> marked;
        std::optional<Point> bent_mm;
        for (std::size_t at = 0; at < cubes.size(); ++at) {
            if (verdicts[at] == CubeJudge::bent) bent_mm = lattice.position_mm(cubes[at], side);
            if (verdicts[at] == CubeJudge::plain ||
                (verdicts[at] == CubeJudge::singular && level >= singular_levels) ||
                (verdicts[at] == CubeJudge::kinked && level >= singular_levels - 2))
                continue;
            marked.emplace_back(cubes[at], verdicts[at] <= CubeJudge::curved ? 1 : 2);
        }
        cubes.clear();
        for (const auto& cube : marked) {
            for_each_offset(lattice, 0, 1, [&](const LatticeIndex& half) {
                if (const LatticeIndex child = scaled_sum(cube.first, 2, half);
                    is_cube(lattice, child, side / 2))
                    cubes.push_back(child);
            });
        }
        if (level < 0) continue;
        for (const Point& peak_mm : level < coarse_levels + 4 ? shape.peaks_mm : std::vector<Point>()) {
            LatticeIndex& cube = marked.emplace_back(LatticeIndex{}, 2).first;
            for (int axis = 0; axis < lattice.dimension; ++axis)
                cube[axis] = static_cast<int>(std::clamp(
                    (peak_mm[axis] - lattice.origin_mm[axis]) / lattice.step_mm[axis] / side, -9.0, 2e9));
        }
        IndexSet halved;
        const auto fits = [&] {
            return static_cast<double>(grading.nodes.size() +
                                       halved.size() * ((1U << lattice.dimension) - 1)) < most_nodes;
        };
        for (auto cube = marked.begin(); cube != marked.end() && fits(); ++cube) {
            for_each_offset(lattice, -cube->second, cube->second, [&](const LatticeIndex& offset) {
                if (const LatticeIndex other = scaled_sum(cube->first, 1, offset);
                    is_cube(lattice, other, side))
                    halved.insert(other);
            });
        }
        if (!fits()) {
            grading.is_cut_short = level < 3 || bent_mm;
            grading.unresolved_mm = bent_mm;
            break;
        }
        const int half = grading.steps >> (level + 1);
        for (const LatticeIndex& cube : halved) grading.divide(scaled_sum(cube, 2 * half, {}), 2 * half, 2);
    }
    return grading;
}

/// Such a surface has no ripples or bumps that could hide between the samples of a large cell.
bool is_algebraic(const Field& surface) {
    const Graph& graph = surface.function().graph;
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Op op = graph[id].op;
        if (op > Op::negate && op < Op::add && op != Op::sqrt && op != Op::abs) return false;
    }
    return true;
}

}  // namespace

Grading grade_lattice(const FittedShape& shape, const ShapeSurfaces& surfaces) {
    const auto cells = static_cast<double>(shape.lattice.cell_count());
    if (shape.coarsening > 1 && std::ranges::all_of(surfaces.surfaces, is_algebraic)) {
        CellLattice coarse = shape.lattice;
        for (int axis = 0; axis < coarse.dimension; ++axis) {
            coarse.cells[axis] = static_cast<int>(std::ceil(coarse.cells[axis] / shape.coarsening));
            coarse.step_mm[axis] *= static_cast<double>(shape.lattice.cells[axis]) / coarse.cells[axis];
        }
        Grading grading = grade_from(coarse, shape, surfaces, std::max(400'000.0, 0.05 * cells));
        if (!grading.is_cut_short) return grading;
    }
    shape.before_fine_elements();
    return grade_from(shape.lattice, shape, surfaces, std::max(400'000.0, 0.25 * cells));
}

}  // namespace tecido
