#include "discretize/voxel_stencil.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "base/host.hpp"
#include "discretize/voxel_weights.hpp"

namespace tecido {

namespace {

using kernel::Arm;
using kernel::arm_of;

/// Gives the weights of one segment after another.
class SegmentAssembler {
public:
    SegmentAssembler(const VoxelGrid& grid, const CoefficientField& coefficients, int arms)
        : grid_(grid), coefficients_(coefficients), arms_(arms) {}

    void assemble(int segment, std::span<double> weights) {
        const int width = grid_.numbering().segment_width;
        std::ranges::fill(weights, 0);
        for (int lane = 0; lane < width; ++lane) {
            if ((grid_.members(segment) >> lane & 1U) == 0) continue;
            look_around(segment * width + lane);
            for (int arm = 0; arm < arms_; ++arm) weights[arm * width + lane] = weights_[arm];
        }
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
            weights_[index] = couplings[{arm.x, arm.y, arm.z}] / mass;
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
    explicit PatternPool(VoxelStencil& stencil) : stencil_(stencil) {}

    void add(std::span<const double> pattern, std::size_t hash) {
        std::vector<double>& pool = stencil_.weights_per_ms;
        if (const auto found = index_.find(hash);
            found != index_.end() &&
            std::equal(pattern.begin(), pattern.end(), &pool[found->second * pattern.size()])) {
            stencil_.patterns.push_back(found->second);
            return;
        }
        stencil_.patterns.push_back(static_cast<int>(pool.size() / pattern.size()));
        if (index_.size() < most_indexed) index_.emplace(hash, stencil_.patterns.back());
        pool.insert(pool.end(), pattern.begin(), pattern.end());
        bound_rate(pattern);
    }

private:
    static constexpr std::size_t most_indexed = 1 << 20;

    void bound_rate(std::span<const double> pattern) {
        const std::size_t width = pattern.size() / stencil_.arms;
        for (std::size_t lane = 0; lane < width; ++lane) {
            double bound = 0;
            for (std::size_t at = lane; at < pattern.size(); at += width)
                bound += pattern[at] + std::abs(pattern[at]);
            stencil_.fastest_rate_per_ms = std::max(stencil_.fastest_rate_per_ms, bound);
        }
    }

    VoxelStencil& stencil_;
    std::unordered_map<std::size_t, int> index_;
};

std::vector<kernel::Index> find_row_offsets(const VoxelGrid& grid, int arms) {
    const std::int64_t rows = kernel::rows_reached(arms);
    const int segments = grid.is_full_box() ? 1 : grid.numbering().segments();
    std::vector<kernel::Index> offsets(segments * rows);
    parallel_ranges(segments, 4096, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t segment = begin; segment < end; ++segment) {
            for (int index = 0; index < arms; ++index) {
                const Arm arm = arm_of(arms, index);
                if (arm.x != 0) continue;
                offsets[segment * rows + kernel::row_of(arm)] =
                    grid.row_offset(static_cast<int>(segment), arm.y, arm.z);
            }
        }
    });
    return offsets;
}

}  // namespace

double VoxelStencil::device_bytes(Precision precision) const {
    return static_cast<double>(weights_per_ms.size() * scalar_bytes(precision) +
                               (patterns.size() + row_offsets.size()) * sizeof(kernel::Index));
}

VoxelStencil assemble_stencil(const VoxelGrid& grid, const CoefficientField& coefficients) {
    const int dimension = grid.dimension();
    VoxelStencil stencil{
        .arms = coefficients.is_oblique(dimension) ? 2 * dimension * dimension : 2 * dimension,
        .is_full_box = grid.is_full_box()};
    stencil.row_offsets = find_row_offsets(grid, stencil.arms);

    constexpr int round_segments = 1 << 14;
    const std::size_t size = static_cast<std::size_t>(stencil.arms) * grid.numbering().segment_width;
    std::vector<double> weights(std::min(round_segments, grid.numbering().segments()) * size);
    std::vector<std::size_t> hashes(round_segments);
    PatternPool pool(stencil);
    for (int first = 0; first < grid.numbering().segments(); first += round_segments) {
        const int count = std::min(round_segments, grid.numbering().segments() - first);
        parallel_ranges(count, 256, [&](std::int64_t begin, std::int64_t end) {
            SegmentAssembler assembler(grid, coefficients, stencil.arms);
            for (std::int64_t at = begin; at < end; ++at) {
                const std::span pattern(&weights[at * size], size);
                assembler.assemble(first + static_cast<int>(at), pattern);
                hashes[at] = std::hash<std::string_view>()(
                    {reinterpret_cast<const char*>(pattern.data()), pattern.size_bytes()});
            }
        });
        for (int at = 0; at < count; ++at) pool.add({&weights[at * size], size}, hashes[at]);
    }
    return stencil;
}

DeviceStencil::DeviceStencil(Device& device, Precision precision, const VoxelStencil& stencil)
    : weights_(device, precision, stencil.weights_per_ms), patterns_(upload_array(device, stencil.patterns)) {
    data_.weights = weights_.data();
    data_.patterns = reinterpret_cast<const kernel::Index*>(patterns_.get());
    if (stencil.is_full_box) {
        std::ranges::copy(stencil.row_offsets, data_.box_row_offsets);
    } else {
        row_offsets_ = upload_array(device, stencil.row_offsets);
        data_.row_offsets = reinterpret_cast<const kernel::Index*>(row_offsets_.get());
    }
}

}  // namespace tecido
