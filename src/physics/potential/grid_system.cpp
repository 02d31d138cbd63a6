#include "discretize/voxel_stencil.hpp"
#include "physics/potential/balance_system.hpp"
#include "physics/potential/source_integrals.hpp"

namespace tecido {

namespace {

class GridSystem : public BalanceSystem {
public:
    GridSystem(Device& device, const VoxelGrid& grid, const PotentialProblem& problem,
               std::vector<Slot> probes)
        : BalanceSystem(device, grid.dimension(), problem),
          grid_(grid),
          media_(grid, {grid, problem.regions}, problem),
          probe_slots_(std::move(probes)) {
        output_slots_ = grid.numbering().owned;
        facets_ = outer_facets(grid);
        conditions_ =
            assign_boundaries(problem.boundaries, facets_,
                              choose_boundaries(claims_of(problem.boundaries), facets_), dimension_);
        for (const Facet& facet : facets_)
            depths_ohm_m2_.push_back(grid.spacing_mm() * metres_per_mm / 2 /
                                     tensor_at(facet.row).between(facet.normal, facet.normal));
        sources_A_.resize(output_slots_);
        add_densities({dimension_, output_slots_,
                       [&](Slot slot) { return grid.is_used(slot) ? media_.map.zones.zone_of(slot) : -1; },
                       std::bind_front(&GridSystem::append_simplices, this)},
                      media_.sources, sources_A_);
        add_point_sources(problem.point_sources, std::bind_front(&GridSystem::weights_at, this),
                          grid.spacing_mm(), sources_A_);
        assemble(grid, conductances_of(*discretise_voxels(grid, media_.map, Scope::whole(grid)), dimension_),
                 problem);
    }

    [[nodiscard]] std::int64_t nodes() const override { return grid_.nodes(); }
    [[nodiscard]] double spacing_mm() const override { return grid_.spacing_mm(); }

protected:
    [[nodiscard]] const Tensor& tensor_at(Slot slot) const {
        return coefficients_.at(slot).conductivity_S_per_m;
    }

    void append_simplices(Slot slot, std::vector<SourceCell>& cells) const {
        SourceCell cell{.rows = {slot, slot, slot, slot},
                        .site = grid_.site(slot),
                        .zone = media_.map.zones.zone_of(slot)};
        cell.corners_mm[0] = cell.site.position_mm;
        for (int axis = 0; axis < dimension_; ++axis) cell.corners_mm[0][axis] -= spacing_mm() / 2;
        std::array axes = {0, 1, 2};
        do {
            for (int corner = 1; corner <= dimension_; ++corner) {
                cell.corners_mm.at(corner) = cell.corners_mm.at(corner - 1);
                cell.corners_mm.at(corner)[axes.at(corner - 1)] += spacing_mm();
            }
            cells.push_back(cell);
        } while (std::next_permutation(axes.begin(), axes.begin() + dimension_));
    }

    /// Multilinear, among the voxels that are there.
    [[nodiscard]] SparseRow weights_at(const Point& point_mm) const {
        SparseRow weights;
        double sum = 0;
        for (int corner = 0; corner < 1 << dimension_; ++corner) {
            Voxel voxel = {};
            double weight = 1;
            for (int axis = 0; axis < dimension_; ++axis) {
                const double place =
                    std::clamp((point_mm[axis] - grid_.origin_mm()[axis]) / spacing_mm() - 0.5, -9.0, 2e9);
                voxel[axis] = static_cast<int>(std::floor(place)) + (corner >> axis & 1);
                weight *= 1 - std::abs(place - voxel[axis]);
            }
            if (const Slot slot = grid_.slot_of(voxel); slot >= 0 && weight > 0)
                sum += weights.emplace_back(SparseMatrix::Entry{slot, weight}).value;
        }
        for (SparseMatrix::Entry& entry : weights) entry.value /= sum;
        return weights;
    }

    [[nodiscard]] LocalValue at_probe(int probe, const Solved& solved) const override {
        return GridSystem::at_node(probe_slots_[probe], solved);
    }

    /// The gradient is from the potentials on the voxel's own faces, so that it holds right up to another
    /// medium.
    [[nodiscard]] LocalValue at_node(Slot slot, const Solved& solved) const override {
        if (!grid_.is_used(slot)) return {};
        const double own_V = solved.potentials_V[slot];
        const Voxel voxel = grid_.voxel_of(slot);
        Vector rise_V = {};
        bool is_outer = false;
        for (int axis = 0; axis < dimension_; ++axis) {
            for (const int step : {-1, 1}) {
                Voxel beyond = voxel;
                beyond[axis] += step;
                const Slot other = grid_.slot_of(beyond);
                is_outer = is_outer || other < 0;
                if (other < 0) continue;
                const double share = tensor_at(other)(axis, axis) /
                                     (tensor_at(other)(axis, axis) + tensor_at(slot)(axis, axis));
                rise_V[axis] += step * share * (solved.potentials_V[other] - own_V);
            }
        }
        for (auto [facet, end] = is_outer ? facets_at(slot) : IndexRange{}; facet < end; ++facet)
            add_times(rise_V, solved.outer.potentials_V[facet] - own_V, facets_[facet].normal);
        return {own_V, times(1 / (spacing_mm() * metres_per_mm), rise_V)};
    }

private:
    const VoxelGrid& grid_;
    Media media_;
    CoefficientField coefficients_{grid_, media_.map.zones, media_.map.materials};
    std::vector<Slot> probe_slots_;
};

/// A cable's voxels, each cut into an odd number of slices, so that their centres stay.
struct SlicedCable {
    explicit SlicedCable(const VoxelGrid& own)
        : given(own), slices(sliced_shape(), own.numbering().segment_width) {}

    [[nodiscard]] VoxelShape sliced_shape() const {
        VoxelShape shape = given.shape();
        shape.voxels[0] *= factor;
        shape.spacing_mm /= factor;
        shape.parent_of = [by = factor](const Voxel& slice) { return slice[0] / by; };
        return shape;
    }
    [[nodiscard]] Slot middle_of(Slot slot) const {
        return slices.slot_of({given.voxel_of(slot)[0] * factor + factor / 2, 0, 0});
    }
    [[nodiscard]] std::vector<Slot> middles_of(std::vector<Slot> slots) const {
        for (Slot& slot : slots) slot = middle_of(slot);
        return slots;
    }

    const VoxelGrid& given;
    int factor = 20'000 / given.size()[0] / 2 * 2 + 1;
    VoxelGrid slices;
};

class CableSystem final : SlicedCable, public GridSystem {
public:
    CableSystem(Device& device, const VoxelGrid& grid, const PotentialProblem& problem,
                std::vector<Slot> probes)
        : SlicedCable(grid), GridSystem(device, slices, problem, middles_of(std::move(probes))) {
        output_slots_ = grid.numbering().owned;
    }

    [[nodiscard]] std::int64_t nodes() const override { return given.nodes(); }
    [[nodiscard]] std::string describe() const override {
        return fmt::format("method   {} slices of each voxel\n", factor);
    }

private:
    [[nodiscard]] LocalValue at_node(Slot slot, const Solved& solved) const override {
        return given.is_used(slot) ? GridSystem::at_node(middle_of(slot), solved) : LocalValue();
    }
};

}  // namespace

std::unique_ptr<PotentialSystem> make_cable_system(Device& device, const VoxelGrid& grid,
                                                   const PotentialProblem& problem,
                                                   std::vector<Slot> probes) {
    return std::make_unique<CableSystem>(device, grid, problem, std::move(probes));
}

std::unique_ptr<PotentialSystem> make_grid_system(Device& device, const VoxelGrid& grid,
                                                  const PotentialProblem& problem, std::vector<Slot> probes) {
    return std::make_unique<GridSystem>(device, grid, problem, std::move(probes));
}

}  // namespace tecido
