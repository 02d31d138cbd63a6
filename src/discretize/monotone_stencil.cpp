#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "base/host.hpp"
#include "discretize/lattice_links.hpp"
#include "discretize/voxel_stencil.hpp"
#include "discretize/voxel_weights.hpp"

namespace tecido {

namespace {

Voxel shifted(const Voxel& voxel, const Voxel& offset, int times = 1) {
    return {voxel[0] + times * offset[0], voxel[1] + times * offset[1], voxel[2] + times * offset[2]};
}

int steps_in(const Voxel& offset) { return std::abs(offset[0]) + std::abs(offset[1]) + std::abs(offset[2]); }
int longest_step_in(const Voxel& offset) {
    return std::max({std::abs(offset[0]), std::abs(offset[1]), std::abs(offset[2])});
}

/// Of two voxels' links, each with its tensor's size in their direction. Along an axis this is the harmonic
/// mean. Where only the fibres differ, it is near the arithmetic one.
double links_in_series(double own, double near, double others, double far) {
    return own == 0 && others == 0 ? 0 : (own * far + others * near) / (near + far);
}

/// The conductivities from each voxel to the others.
class LinkedVoxels {
public:
    LinkedVoxels(const VoxelGrid& grid, const CoefficientField& coefficients, Team& team,
                 WallPassage may_pass)
        : grid_(grid), coefficients_(coefficients), may_pass_(std::move(may_pass)) {
        const std::span<const Coefficients> values = coefficients.values();
        const int dimension = grid.dimension();
        std::set<Voxel> offsets;
        std::mutex adding;
        // Says whether all have links.
        const auto collect_offsets = [&](const auto& links_of) {
            std::atomic<bool> have_links = true;
            parallel_ranges(std::ssize(values), 4096, [&](std::int64_t begin, std::int64_t end) {
                std::set<Voxel> own;
                std::array<Voxel, 6> latest = {};
                for (std::int64_t at = begin; at < end && have_links; ++at) {
                    for (auto known = latest.begin(); const LatticeLink& link : links_of(at)) {
                        if (link.conductivity_S_per_m < 0) have_links = false;
                        if (link.conductivity_S_per_m > 0 && link.offset != *known)
                            own.insert(*known = link.offset);
                        ++known;
                    }
                }
                const std::scoped_lock lock(adding);
                offsets.merge(own);
            });
            return have_links.load();
        };
        are_short_ = !team.any(!collect_offsets(
            [&](std::int64_t at) { return short_links(values[at].conductivity_S_per_m, dimension); }));
        if (!are_short_) {
            offsets.clear();
            links_.resize(values.size());
            collect_offsets([&](std::int64_t at) {
                return links_[at] = selling_links(values[at].conductivity_S_per_m, dimension);
            });
        }
        offsets_.assign(offsets.begin(), offsets.end());
    }

    [[nodiscard]] bool are_short() const { return are_short_; }

    /// Calls `add(offset, slot, weight_per_ms)`, perhaps more than once for a neighbour.
    template <class Add>
    void for_each_link(Slot slot, const Add& add) const {
        if (!conducts(slot)) return;
        const Voxel voxel = grid_.voxel_of(slot);
        const double per_mass =
            1 / (coefficients_.at(slot).capacity_uF_per_mm3 * grid_.spacing_mm() * grid_.spacing_mm());
        const auto add_if_open = [&](const Voxel& offset, Slot other, double conductivity) {
            if (conductivity > 0) conductivity *= openness(voxel, slot, offset, other);
            if (conductivity > 0) add(offset, other, conductivity * per_mass);
        };
        for (const Voxel& offset : offsets_) {
            const double own = conductivity_along(slot, offset);
            for (const int side : {-1, 1}) {
                const Voxel step = shifted({}, offset, side);
                if (const Slot other = tissue_at(shifted(voxel, step)); other >= 0) {
                    add_if_open(step, other, in_series(offset, slot, own, other));
                } else if (own > 0) {
                    pass_round_wall(voxel, step, own, add_if_open);
                }
            }
        }
    }

    void add_cut_links(Slot slot, std::vector<CutLink>& found) const {
        const Voxel voxel = grid_.voxel_of(slot);
        const auto add = [&](const Voxel& offset) {
            const double own = conducts(slot) ? conductivity_along(slot, offset) : 0;
            for (const int side : {-1, 1}) {
                const Voxel step = shifted({}, offset, side);
                if ((own == 0 && steps_in(step) > 1) || grid_.slot_of(shifted(voxel, step)) >= 0) continue;
                CutLink& cut = found.emplace_back(CutLink{slot, step, times(-own, as_vector(step))});
                double kept = 1;
                pass_round_wall(voxel, step, 1, [&](const Voxel& way, Slot end, double share) {
                    if (!(share > 0) || !conducts(slot)) return;
                    share *= openness(voxel, slot, way, end);
                    add_times(cut.excess, own * share, as_vector(way));
                    kept -= share;
                    if (steps_in(step) == 1 && share > 0)
                        cut.receivers.push_back({end, as_vector(way), share});
                });
                if (steps_in(step) == 1) cut.receivers.push_back({slot, {}, kept});
            }
        };
        for (int axis = 0; axis < grid_.dimension(); ++axis)
            add({axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0});
        for (const Voxel& offset : offsets_) {
            if (steps_in(offset) > 1) add(offset);
        }
    }

private:
    [[nodiscard]] double size_at(Slot slot) const {
        return coefficients_.at(slot).conductivity_S_per_m.trace();
    }
    [[nodiscard]] bool conducts(Slot slot) const { return size_at(slot) > 0; }
    [[nodiscard]] Slot tissue_at(const Voxel& voxel) const {
        const Slot slot = grid_.slot_of(voxel);
        return slot >= 0 && conducts(slot) ? slot : -1;
    }

    [[nodiscard]] double conductivity_along(Slot slot, const Voxel& offset) const {
        if (are_short_)
            return short_link(coefficients_.at(slot).conductivity_S_per_m, offset, grid_.dimension());
        const LatticeLinks& links = links_[coefficients_.index_of(slot)];
        const auto found = std::ranges::find(links, offset, &LatticeLink::offset);
        return found == links.end() ? 0 : found->conductivity_S_per_m;
    }

    [[nodiscard]] double in_series(const Voxel& offset, Slot slot, double own, Slot other) const {
        const double others = conductivity_along(other, offset);
        const double near = coefficients_.at(slot).conductivity_S_per_m.between(offset, offset);
        const double far = coefficients_.at(other).conductivity_S_per_m.between(offset, offset);
        return links_in_series(own, near, others, far);
    }

    /// On average a wall cuts a link in half. The halves that end in one voxel outside the tissue meet there,
    /// and that voxel is eliminated. So a staircase conducts like the smooth wall that it stands for.
    template <class Add>
    void pass_round_wall(const Voxel& voxel, const Voxel& step, double own, const Add& add) const {
        if (may_pass_ && !may_pass_(grid_.slot_of(voxel))) return;
        const auto for_each_end = [&](const auto& visit) {
            for (const Voxel& offset : offsets_) {
                for (const int side : {-1, 1}) {
                    const Voxel way = shifted(step, offset, side);
                    if (const Slot end = tissue_at(shifted(voxel, way)); end >= 0)
                        visit(way, end, conductivity_along(end, offset));
                }
            }
        };
        double total = 0;
        for_each_end([&](const Voxel&, Slot, double conductivity) { total += conductivity; });
        for_each_end([&](const Voxel& way, Slot end, double conductivity) {
            const bool is_near = are_short_ ? longest_step_in(way) == 1 && steps_in(way) < 3
                                            : way != Voxel{} && longest_step_in(way) <= 2;
            if (is_near && (!may_pass_ || may_pass_(end))) add(way, end, own * conductivity / (2 * total));
        });
    }

    /// From 0 to 1. A link conducts only as well as the best path through the voxels' faces between its ends,
    /// so it jumps no scar.
    [[nodiscard]] double openness(const Voxel& voxel, Slot slot, const Voxel& offset, Slot other) const {
        if (steps_in(offset) == 1) return 1;
        const double enough = std::min(size_at(slot), size_at(other)) / 2;
        const double best = narrowest_on_best_path(voxel, offset, enough);
        if (best == 0 && steps_in(offset) == 2 && longest_step_in(offset) == 1)
            return grid_.is_joined_at_edge(voxel, shifted(voxel, offset)) ? 1 : 0;
        return best / enough;
    }

    /// Of the voxels between the ends, and at most `enough`.
    [[nodiscard]] double narrowest_on_best_path(const Voxel& from, const Voxel& offset, double enough) const {
        if (steps_in(offset) == 1) return enough;
        double best = 0;
        for (int axis = 0; axis < 3 && best < enough; ++axis) {
            if (offset[axis] == 0) continue;
            Voxel step = {};
            step[axis] = offset[axis] > 0 ? 1 : -1;
            const Slot next = grid_.slot_of(shifted(from, step));
            if (next >= 0 && size_at(next) > best)
                best = std::max(best, narrowest_on_best_path(shifted(from, step), shifted(offset, step, -1),
                                                             std::min(enough, size_at(next))));
        }
        return best;
    }

    const VoxelGrid& grid_;
    const CoefficientField& coefficients_;
    WallPassage may_pass_;
    bool are_short_ = true;
    std::vector<LatticeLinks> links_;  ///< like the coefficients; empty if they are short
    std::vector<Voxel> offsets_;       ///< of all links, in order
};

/// The weights that LinkedVoxels gives with short links, worked out directly for a voxel of a solid whose
/// neighbours all conduct about as well as it does. Nearly all voxels are such.
class OpenNeighbourhood {
public:
    static constexpr int arms = 18;

    OpenNeighbourhood(const VoxelGrid& grid, const CoefficientField& coefficients)
        : grid_(grid), coefficients_(coefficients) {}

    /// False if the voxel is not such.
    bool find_weights(Slot slot, std::span<double> weights) {
        const int lane = slot & (grid_.numbering().segment_width - 1);
        const Voxel voxel = grid_.voxel_of(slot);
        if (grid_.dimension() < 3) return false;
        if (const Voxel start = {voxel[0] - lane, voxel[1], voxel[2]}; start != start_) look_around(start);
        const Coefficients& own = coefficients_.at(slot);
        const double size = own.conductivity_S_per_m.trace();
        const double per_mass = 1 / (own.capacity_uF_per_mm3 * grid_.spacing_mm() * grid_.spacing_mm());
        return size > 0 && [&]<int... Index>(std::integer_sequence<int, Index...>) {
            return (find_weight<Index>(own.conductivity_S_per_m, size, per_mass, lane, weights[Index]) &&
                    ...);
        }(std::make_integer_sequence<int, arms>());
    }

private:
    void look_around(const Voxel& start) {
        start_ = start;
        for (int row = 0; row < 9; ++row)
            grid_.find_slots({start[0] - 1, start[1] + row % 3 - 1, start[2] + row / 3 - 1},
                             std::span(rows_[row]).first(grid_.numbering().segment_width + 2));
    }

    template <int Index>
    bool find_weight(const Tensor& near, double size, double per_mass, int lane, double& weight) const {
        constexpr kernel::Arm arm = kernel::arm_of(arms, Index);
        const Slot other = rows_[arm.y + 1 + 3 * (arm.z + 1)][lane + 1 + arm.x];
        if (other < 0) return false;
        const Tensor& far = coefficients_.at(other).conductivity_S_per_m;
        if (2 * far.trace() < size) return false;
        constexpr Voxel offset = std::max(Voxel{arm.x, arm.y, arm.z}, Voxel{-arm.x, -arm.y, -arm.z});
        const auto along = [&](const Tensor& tensor) {
            constexpr int first = offset[0] != 0 ? 0 : offset[1] != 0 ? 1 : 2;
            constexpr int last = offset[2] != 0 ? 2 : offset[1] != 0 ? 1 : 0;
            return first == last
                       ? tensor(first, first)
                       : tensor(first, first) + tensor(last, last) + 2 * offset[last] * tensor(first, last);
        };
        weight = links_in_series(short_link(near, offset, 3), along(near), short_link(far, offset, 3),
                                 along(far)) *
                 per_mass;
        return true;
    }

    const VoxelGrid& grid_;
    const CoefficientField& coefficients_;
    Voxel start_ = {0, -1, 0};  ///< of the segment that `rows_` surround
    std::array<std::array<Slot, 18>, 9> rows_ = {};
};

DiffusionOperator as_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                             const LinkedVoxels& linked, const Scope& scope) {
    const int arms = 2 * grid.dimension() * grid.dimension();
    Block<int> arm_to;
    for (int index = 0; index < arms; ++index) {
        const kernel::Arm arm = kernel::arm_of(arms, index);
        arm_to[{arm.x, arm.y, arm.z}] = index;
    }
    return assemble_stencil(
        grid, arms,
        [&, open = OpenNeighbourhood(grid, coefficients)](Slot slot, std::span<double> weights) mutable {
            if (open.find_weights(slot, weights)) return;
            std::ranges::fill(weights, 0);
            linked.for_each_link(
                slot, [&](const Voxel& offset, Slot, double weight) { weights[arm_to[offset]] += weight; });
        },
        scope);
}

DiffusionOperator as_sparse_rows(const VoxelGrid& grid, const LinkedVoxels& linked, const Scope& scope) {
    const Numbering numbering = grid.numbering();
    DiffusionOperator rows{pack_rows(build_matrix(
                                         numbering.owned, numbering.owned,
                                         [&](Slot slot, SparseRow& entries) {
                                             if (grid.is_used(slot))
                                                 linked.for_each_link(
                                                     slot, [&](const Voxel&, Slot other, double weight) {
                                                         entries.push_back({other, weight});
                                                     });
                                         },
                                         scope.own),
                                     numbering.segment_width)};
    double largest = 0;
    for (Slot slot = scope.own.begin; slot < scope.own.end; ++slot)
        largest = std::max(largest, rows.row_sum(slot));
    rows.fastest_rate_per_ms = 2 * scope.team.reduce(largest, std::ranges::max);
    return rows;
}

bool uses_edges(const DiffusionOperator& stencil, int dimension) {
    for (std::size_t at = 0; at < stencil.weights.size(); ++at) {
        if (stencil.weights[at] != 0 &&
            static_cast<int>(at / stencil.segment_width % stencil.arms) >= 2 * dimension)
            return true;
    }
    return false;
}

}  // namespace

std::vector<CutLink> find_cut_links(const VoxelGrid& grid, const CoefficientField& coefficients,
                                    const WallPassage& may_pass) {
    const LinkedVoxels linked(grid, coefficients, Scope::whole(grid).team, may_pass);
    std::vector<std::vector<CutLink>> parts(grid.batches());
    grid.for_each_batch([&](const SiteBatch& batch) {
        for (const Slot slot : batch.slots) linked.add_cut_links(slot, parts[batch.index]);
    });
    std::vector<CutLink> all;
    for (std::vector<CutLink>& part : parts) std::ranges::move(part, std::back_inserter(all));
    return all;
}

DiffusionOperator assemble_monotone_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                            const Scope& scope, const WallPassage& may_pass) {
    const int dimension = grid.dimension();
    const bool has_walls = !grid.is_full_box() || coefficients.insulates();
    if (dimension > 1 && scope.team.any(has_walls || coefficients.is_oblique(dimension))) {
        const LinkedVoxels linked(grid, coefficients, scope.team, may_pass);
        if (!linked.are_short()) return as_sparse_rows(grid, linked, scope);
        if (DiffusionOperator stencil = as_stencil(grid, coefficients, linked, scope);
            scope.team.any(uses_edges(stencil, dimension)))
            return stencil;
    }
    // The same weights, with fewer arms.
    return assemble_stencil(grid, coefficients, scope);
}

}  // namespace tecido
