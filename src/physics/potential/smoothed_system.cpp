#include <Eigen/Eigenvalues>

#include "physics/potential/balance_system.hpp"
#include "physics/potential/corner_facets.hpp"
#include "physics/potential/source_integrals.hpp"

namespace tecido {

namespace {

using Number = PaddedBox::Number;

bool is_along_axes(const Tensor& tensor) {
    return tensor(0, 1) == 0 && tensor(0, 2) == 0 && tensor(1, 2) == 0;
}

double least_conductivity(const Tensor& tensor, int dimension) {
    if (is_along_axes(tensor)) return std::ranges::min(std::span(tensor.entries).first(dimension));
    Eigen::Matrix3d matrix;
    for (int entry = 0; entry < 9; ++entry) matrix(entry / 3, entry % 3) = tensor(entry / 3, entry % 3);
    return Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>()
        .computeDirect(matrix, Eigen::EigenvaluesOnly)
        .eigenvalues()[0];
}

/// One corner's row of a voxel's matrix, over the spacing. The energy is that of the mean gradient, and of
/// what that leaves of the difference along each edge. In a cube, this couples only the ends of the edges.
std::array<double, 8> stiffness_row(const Hexahedron& shape, const Tensor& tensor, int own) {
    const auto [gradients, volume] = shape.means();
    Vector flux = {};
    for (int axis = 0; axis < 3; ++axis)
        flux[axis] = volume * tensor.between(unit_axes[axis], gradients[own]);
    std::array<double, 8> row = {};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
        // Any more would conduct across oblique fibres.
        const double along_edges =
            std::max(tensor(axis, axis) / 10, tensor(axis, axis) - std::abs(tensor(axis, (axis + 1) % 3)) -
                                                  std::abs(tensor(axis, (axis + 2) % 3)));
#pragma GCC unroll 8
        for (int tail = 0; tail < 8; ++tail) {
            const int head = tail | 1 << axis;
            if (head == tail) continue;
            const Vector edge = difference(shape.corners[head], shape.corners[tail]);
            const double rest = along_edges / 4 *
                                ((own == head   ? 1
                                  : own == tail ? -1
                                                : 0) -
                                 dot(gradients[own], edge));
            row[head] += rest;
            row[tail] -= rest;
            add_times(flux, -rest, edge);
        }
    }
    for (int corner = 0; corner < 8; ++corner) row[corner] += dot(gradients[corner], flux);
    return row;
}

class SmoothedSystem final : public BalanceSystem {
public:
    SmoothedSystem(Device& device, const VoxelGrid& grid, const PotentialProblem& problem,
                   std::vector<Slot> probes)
        : BalanceSystem(device, grid.dimension(), problem),
          grid_(grid),
          media_(grid, {grid, problem.zoning_conditions()}, problem),
          probe_slots_(std::move(probes)) {
        output_slots_ = grid_.numbering().owned;
        CornerFacets outer = find_corner_facets(net_, rows_, problem.boundaries,
                                                [&](Slot slot) { return tensor_at(slot).trace() / 3; });
        facets_ = std::move(outer.facets);
        depths_ohm_m2_ = std::move(outer.depths_ohm_m2);
        conditions_ = std::move(outer.conditions);
        sources_A_.resize(rows_.numbering().owned);
        add_densities({dimension_, output_slots_,
                       [&](Slot slot) { return grid_.is_used(slot) ? media_.map.zones.zone_of(slot) : -1; },
                       std::bind_front(&SmoothedSystem::append_simplices, this)},
                      media_.sources, sources_A_);
        add_point_sources(problem.point_sources, std::bind_front(&SmoothedSystem::weights_at, this),
                          grid_.spacing_mm(), sources_A_);
        assemble(rows_, std::bind_front(&SmoothedSystem::append_conductances, this), problem);
    }

    [[nodiscard]] std::int64_t nodes() const override { return grid_.nodes(); }
    [[nodiscard]] double spacing_mm() const override { return grid_.spacing_mm(); }
    [[nodiscard]] std::string describe() const override {
        return "method   the voxels as elements, with their staircases made smooth\n";
    }

private:
    [[nodiscard]] const Tensor& tensor_at(Slot slot) const {
        return coefficients_.at(slot).conductivity_S_per_m;
    }
    [[nodiscard]] Number number_of(Slot slot) const { return box_.number_of(grid_.voxel_of(slot)); }

    void append_simplices(Slot slot, std::vector<SourceCell>& cells) const {
        const Number voxel = number_of(slot);
        SourceCell cell{.site = grid_.site(slot), .zone = media_.map.zones.zone_of(slot)};
        std::array axes = {0, 1, 2};
        do {
            for (int at = 0, corner = 0; at <= dimension_; corner |= 1 << axes[at % 3], ++at) {
                cell.rows.at(at) = rows_.row_at(voxel, corner);
                cell.corners_mm.at(at) = rows_.site(cell.rows.at(at)).position_mm;
            }
            cells.push_back(cell);
        } while (std::next_permutation(axes.begin(), axes.begin() + dimension_));
    }

    /// From the nearest voxel, if that is within half a spacing.
    [[nodiscard]] SparseRow weights_at(const Point& point_mm) const {
        const std::optional<Slot> slot = grid_.nearest(point_mm);
        if (!slot) return {};
        Vector within = times(1 / spacing_mm(), difference(point_mm, grid_.position_mm(*slot)));
        if (dimension_ == 2) within[2] = 0;
        if (std::ranges::any_of(within, [](double part) { return std::abs(part) >= 1; })) return {};
        const Number voxel = number_of(*slot);
        const Hexahedron shape = net_.shape_of(voxel);
        SparseRow row;
        for (int corner = 0; const double weight : shape.weights_at(within, shape.means()))
            row.push_back({rows_.row_at(voxel, corner++), weight});
        return row;
    }

    /// The shortcut for a row amid eight like cubes, which most are. Says whether it is one.
    bool append_plain(Slot row, double to_si, SparseRow& entries) const {
        const Number corner = rows_.corner_of(row);
        const Slot first = box_.slot_at(corner);
        for (int which = 0; which < 8; ++which) {
            const Number voxel = corner + box_.offset(which);
            if (box_.slot_at(voxel) < 0 || !net_.is_cube(voxel) ||
                coefficients_.index_of(box_.slot_at(voxel)) != coefficients_.index_of(first))
                return false;
        }
        const Tensor& tensor = tensor_at(first);
        if (!is_along_axes(tensor)) return false;
        for (int axis = 0; axis < 3; ++axis) {
            entries.push_back({rows_.row_at(corner, 7 ^ 1 << axis), to_si * tensor(axis, axis)});
            entries.push_back({rows_.row_at(corner + box_.offset(7), 1 << axis), to_si * tensor(axis, axis)});
        }
        return true;
    }

    void append_conductances(Slot row, SparseRow& entries) const {
        const double to_si = dimension_ == 3 ? spacing_mm() * metres_per_mm : 2;
        if (append_plain(row, to_si, entries)) return;
        // By the steps to the other corner, which then finds its entry without a search.
        std::array<int, 27> places{};
        const auto add = [&](int own, int other, Slot column, double conductance) {
            if (column == row || conductance == 0) return;
            constexpr std::array in_threes = {0, 1, 3, 4, 9, 10, 12, 13};
            int& place = places[13 + in_threes[other] - in_threes[own]];
            if (place == 0 || entries[place - 1].column != column) {
                entries.push_back({column, 0});
                place = static_cast<int>(entries.size());
            }
            entries[place - 1].value += to_si * conductance;
        };
        for (int own = 0; own < 8; ++own) {
            const Number voxel = rows_.corner_of(row) + box_.offset(7 - own);
            const Slot slot = box_.slot_at(voxel);
            if (slot < 0 || rows_.row_at(voxel, own) != row) continue;
            const Tensor& tensor = tensor_at(slot);
            if (net_.is_cube(voxel) && is_along_axes(tensor)) {
                for (int axis = 0; axis < dimension_; ++axis)
                    add(own, own ^ 1 << axis, rows_.row_at(voxel, own ^ 1 << axis), tensor(axis, axis) / 4);
                continue;
            }
            const std::array<double, 8> stiffness =
                stiffness_row(net_.shape_of(voxel), in_plane(tensor), own);
            for (int other = 0; other < 8; ++other)
                add(own, other, rows_.row_at(voxel, other), -stiffness[other]);
        }
        const auto [sides, tie_S_per_m] = rows_.sides_of(row);
        for (Slot other = sides.begin; other < sides.end && tie_S_per_m > 0; ++other) {
            if ((other == sides.begin) != (row == sides.begin))
                entries.push_back({other, tie_S_per_m * (dimension_ == 3 ? to_si : 1)});
        }
    }

    [[nodiscard]] Tensor in_plane(Tensor tensor) const {
        if (dimension_ == 2) tensor(0, 2) = tensor(1, 2) = tensor(2, 2) = 0;
        return tensor;
    }

    [[nodiscard]] LocalValue at_probe(int probe, const Solved& solved) const override {
        return at_node(probe_slots_[probe], solved);
    }

    [[nodiscard]] LocalValue at_node(Slot slot, const Solved& solved) const override {
        if (!grid_.is_used(slot)) return {};
        const Number voxel = number_of(slot);
        LocalValue value;
        const auto add = [&](int corner, double weight, const Vector& gradient) {
            const double potential_V = solved.potentials_V[rows_.row_at(voxel, corner)];
            value.potential_V += weight * potential_V;
            add_times(value.gradient_V_per_m, potential_V / (spacing_mm() * metres_per_mm), gradient);
        };
        if (net_.is_cube(voxel)) {
            for (int corner = 0; corner < 8; ++corner)
                add(corner, 0.125, times(0.5, Hexahedron::cube_corner(corner)));
        } else {
            const Hexahedron shape = net_.shape_of(voxel);
            const Hexahedron::Means means = shape.means();
            const std::array<double, 8> weights = shape.weights_at({}, means);
            for (int corner = 0; corner < 8; ++corner) add(corner, weights[corner], means.gradients[corner]);
        }
        if (dimension_ == 2) value.gradient_V_per_m[2] = 0;
        return value;
    }

    const VoxelGrid& grid_;
    Media media_;
    PaddedBox box_{grid_};
    SurfaceNet net_{box_, [this](Slot slot) { return media_.map.zones.zone_of(slot); }};
    CoefficientField coefficients_{grid_, media_.map.zones, media_.map.materials};
    CornerRows rows_{box_, [this](Slot slot) { return least_conductivity(tensor_at(slot), dimension_); }};
    std::vector<Slot> probe_slots_;
};

}  // namespace

std::unique_ptr<PotentialSystem> make_smoothed_system(Device& device, const VoxelGrid& grid,
                                                      const PotentialProblem& problem,
                                                      std::vector<Slot> probes) {
    return std::make_unique<SmoothedSystem>(device, grid, problem, std::move(probes));
}

}  // namespace tecido
