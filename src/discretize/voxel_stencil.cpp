#include "discretize/voxel_stencil.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "base/host.hpp"
#include "discretize/voxel_weights.hpp"

namespace tecido {

namespace {

using kernel::Arm;
using kernel::arm_of;

/// The weights of continuous tissue, which are worked out afresh only where the neighbourhood changes.
class TissueWeights {
public:
    TissueWeights(const VoxelGrid& grid, const CoefficientField& coefficients, int arms)
        : grid_(grid), coefficients_(coefficients), arms_(arms) {}

    void operator()(Slot slot, std::span<double> weights) {
        look_around(slot);
        std::copy_n(weights_.begin(), arms_, weights.begin());
    }

private:
    void look_around(Slot slot) {
        const Voxel voxel = grid_.voxel_of(slot);
        // Without edge arms, the tensors are diagonal and the voxels at the edges play no part.
        Block<const Coefficients*> block;
        block[{0, 0, 0}] = &coefficients_.at(slot);
        for (int index = 0; index < arms_; ++index) {
            const Arm arm = arm_of(arms_, index);
            const Slot neighbour = grid_.slot_of({voxel[0] + arm.x, voxel[1] + arm.y, voxel[2] + arm.z});
            if (neighbour >= 0) block[{arm.x, arm.y, arm.z}] = &coefficients_.at(neighbour);
        }
        if (block == block_) return;
        block_ = block;
        const Block<double> couplings = voxel_couplings(block, grid_.dimension());
        const double mass =
            coefficients_.at(slot).capacity_uF_per_mm3 * grid_.spacing_mm() * grid_.spacing_mm();
        for (int index = 0; index < arms_; ++index) {
            const Arm arm = arm_of(arms_, index);
            weights_[index] = mass > 0 ? couplings[{arm.x, arm.y, arm.z}] / mass : 0;
        }
    }

    const VoxelGrid& grid_;
    const CoefficientField& coefficients_;
    int arms_;
    Block<const Coefficients*> block_;
    std::array<double, 18> weights_ = {};
};

/// Keeps one copy of each distinct pattern, as far as its index has room.
class PatternPool {
public:
    PatternPool(DiffusionOperator& stencil, int segments)
        : stencil_(stencil), index_(std::min(16.0 * segments, 65537.0), {0, -1}) {}

    /// Adds the patterns of the next segments, with a hash of each. About so many segments are yet to come.
    void add(std::span<const double> patterns, std::span<const std::size_t> hashes, int segments_left) {
        LargeVector<double>& pool = stencil_.weights;
        const std::size_t known = pool.size() / size_;
        std::vector<const double*> fresh;
        for (std::size_t at = 0; at < hashes.size(); ++at) {
            const double* pattern = &patterns[at * size_];
            auto& [hash, place] = index_[hashes[at] % index_.size()];
            if (place < 0 || hash != hashes[at] ||
                !std::equal(pattern, pattern + size_,
                            std::cmp_less(place, known) ? &pool[place * size_] : fresh[place - known])) {
                hash = hashes[at];
                place = static_cast<int>(known + fresh.size());
                fresh.push_back(pattern);
            }
            stencil_.patterns.push_back(place);
        }
        const std::size_t needed = known + fresh.size();
        if (needed * size_ > pool.capacity())
            pool.reserve((needed + (4 * fresh.size() > hashes.size() ? segments_left : needed)) * size_);
        pool.resize(needed * size_);
        std::vector<double> bounds(fresh.size() + 1, stencil_.fastest_rate_per_ms);
        parallel_ranges(std::ssize(fresh), 256, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t at = begin; at < end; ++at) {
                std::copy_n(fresh[at], size_, &pool[(known + at) * size_]);
                bounds[at] = rate_bound({fresh[at], size_});
            }
        });
        stencil_.fastest_rate_per_ms = std::ranges::max(bounds);
    }

private:
    [[nodiscard]] double rate_bound(std::span<const double> pattern) const {
        double highest = 0;
        for (int lane = 0; lane < stencil_.segment_width; ++lane) {
            double bound = 0;
            for (std::size_t at = lane; at < pattern.size(); at += stencil_.segment_width)
                bound += pattern[at] + std::abs(pattern[at]);
            highest = std::max(highest, bound);
        }
        return highest;
    }

    DiffusionOperator& stencil_;
    std::size_t size_ = static_cast<std::size_t>(stencil_.arms) * stencil_.segment_width;
    /// By hash, the latest pattern's hash and place.
    std::vector<std::pair<std::size_t, int>> index_;
};

std::vector<kernel::Index> find_row_offsets(const VoxelGrid& grid, int arms) {
    const std::int64_t rows = kernel::rows_reached(arms);
    const int segments = grid.is_full_box() ? 1 : grid.numbering().segments();
    std::vector<kernel::Index> offsets(segments * rows);
    parallel_ranges(segments, 4096, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t segment = begin; segment < end; ++segment) {
            for (int index = 0; index < arms; ++index) {
                const Arm arm = arm_of(arms, index);
                if (arm.x != 0 || (arm.y != 0 && grid.dimension() < 2) ||
                    (arm.z != 0 && grid.dimension() < 3))
                    continue;
                offsets[segment * rows + kernel::row_of(arm)] =
                    grid.row_offset(static_cast<int>(segment), arm.y, arm.z);
            }
        }
    });
    return offsets;
}

void fill_pattern(const VoxelGrid& grid, int segment, const VoxelWeights& weights_of,
                  std::span<double> pattern) {
    const int width = grid.numbering().segment_width;
    std::array<double, 18> room = {};
    const std::span weights = std::span(room).first(pattern.size() / width);
    std::ranges::fill(pattern, 0);
    for (int lane = 0; lane < width; ++lane) {
        if ((grid.members(segment) >> lane & 1U) == 0) continue;
        weights_of(segment * width + lane, weights);
        for (std::size_t arm = 0; arm < weights.size(); ++arm) pattern[arm * width + lane] = weights[arm];
    }
}

class VoxelDiscretisation final : public Discretisation {
public:
    VoxelDiscretisation(const VoxelGrid& grid, const MaterialMap& map, const Scope& scope)
        : grid_(grid),
          map_(map),
          scope_(scope),
          coefficients_(grid, map.zones, map.materials, grid.around(scope.own, monotone_reach)),
          volume_mm3_(std::pow(grid.spacing_mm(), grid.dimension())) {}

    DiffusionOperator assemble() override { return assemble_stencil(grid_, coefficients_, scope_); }

    DiffusionOperator assemble_for_fronts() override {
        return assemble_monotone_stencil(grid_, coefficients_, scope_);
    }

    std::optional<DiffusionOperator> assemble_fourth_order() override {
        if (scope_.team.any(coefficients_.is_oblique(grid_.dimension()))) return std::nullopt;
        return assemble_fourth_order_stencil(grid_, coefficients_, scope_);
    }

    [[nodiscard]] bool has_cells(Slot slot) const override {
        return !map_.materials[map_.zones.zone_of(slot)].is_absent;
    }

    [[nodiscard]] double mass_uF(Slot slot) const override {
        return coefficients_.at(slot).capacity_uF_per_mm3 * volume_mm3_;
    }

private:
    const VoxelGrid& grid_;
    const MaterialMap& map_;
    Scope scope_;
    CoefficientField coefficients_;
    double volume_mm3_;
};

}  // namespace

DiffusionOperator assemble_stencil(const VoxelGrid& grid, int arms, const VoxelWeights& weights_of,
                                   const Scope& scope) {
    DiffusionOperator stencil{{.arms = arms,
                               .segment_width = grid.numbering().segment_width,
                               .neighbours = find_row_offsets(grid, arms),
                               .is_full_box = grid.is_full_box()}};
    constexpr int round_segments = 1 << 14;
    const std::size_t size = static_cast<std::size_t>(stencil.arms) * grid.numbering().segment_width;
    std::vector<std::size_t> hashes(std::min(round_segments, grid.numbering().segments()));
    LargeVector<double> weights(hashes.size() * size);
    PatternPool pool(stencil, grid.numbering().segments());
    const auto add_zeros_until = [&](int segment) {
        if (std::ssize(stencil.patterns) < segment)
            pool.add(std::vector<double>(size), std::array<std::size_t, 1>{}, 0);
        if (segment > 0) stencil.patterns.resize(segment, stencil.patterns.back());
    };
    const int end = scope.own.end / stencil.segment_width;
    add_zeros_until(scope.own.begin / stencil.segment_width);
    for (int first = scope.own.begin / stencil.segment_width; first < end; first += round_segments) {
        const int count = std::min(round_segments, end - first);
        parallel_ranges(count, 64, [&](std::int64_t begin, std::int64_t stop) {
            const VoxelWeights own =
                weights_of;  // NOLINT(performance-unnecessary-copy-initialization): it has state
            for (std::int64_t at = begin; at < stop; ++at) {
                const std::span pattern(&weights[at * size], size);
                fill_pattern(grid, first + static_cast<int>(at), own, pattern);
                hashes[at] = std::hash<std::string_view>()(
                    {reinterpret_cast<const char*>(pattern.data()), pattern.size_bytes()});
            }
        });
        pool.add(weights, std::span(hashes).first(count), end - first - count + 1);
    }
    add_zeros_until(grid.numbering().segments());
    stencil.fastest_rate_per_ms = scope.team.reduce(stencil.fastest_rate_per_ms, std::ranges::max);
    return stencil;
}

DiffusionOperator assemble_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                   const Scope& scope) {
    const int dimension = grid.dimension();
    const int arms =
        scope.team.any(coefficients.is_oblique(dimension)) ? 2 * dimension * dimension : 2 * dimension;
    return assemble_stencil(grid, arms, TissueWeights(grid, coefficients, arms), scope);
}

std::unique_ptr<Discretisation> discretise_voxels(const VoxelGrid& grid, const MaterialMap& map,
                                                  const Scope& scope) {
    return std::make_unique<VoxelDiscretisation>(grid, map, scope);
}

}  // namespace tecido
