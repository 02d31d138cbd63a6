#pragma once

#include "device/kernels/dialect.hpp"
#include "discretize/kernels/stencil_data.hpp"

namespace tecido::kernel {

constexpr int segment_width = lanes > 8 ? lanes : 8;

/// The diffusion operator on voxels, divided by the mass.
template <int Arms>
struct Stencil {
    /// The rate of change of `values` at the `lanes` slots from `slot` on, where they are `centre`.
    TECIDO_INLINE static Real rate(const StencilData& data, const Scalar* values, Index slot, Real centre) {
        const auto segment = static_cast<Offset>(static_cast<unsigned>(slot) / segment_width);
        const Scalar* weights = static_cast<const Scalar*>(data.weights) +
                                static_cast<Offset>(data.patterns[segment]) * (Offset{Arms} * segment_width) +
                                static_cast<unsigned>(slot) % segment_width;
        constexpr int rows = rows_reached(Arms);
        Index offsets[rows + 1] = {};
        TECIDO_UNROLL
        for (int row = 0; row < rows; ++row) {
            offsets[row + 1] = data.row_offsets == nullptr ? data.box_row_offsets[row]
                                                           : data.row_offsets[segment * rows + row];
        }
        // Sums of differences leave a uniform field exactly as it is.
        Real sums[2] = {splat(0), splat(0)};
        TECIDO_UNROLL
        for (int index = 0; index < Arms; ++index) {
            const Arm arm = arm_of(Arms, index);
            const Real neighbour = load(values + (slot + offsets[row_of(arm) + 1]) + arm.x);
            sums[index % 2] += load_constant(weights + Offset{index} * segment_width) * (neighbour - centre);
        }
        return sums[0] + sums[1];
    }
};

}  // namespace tecido::kernel
