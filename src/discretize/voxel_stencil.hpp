#pragma once

#include <vector>

#include "device/device.hpp"
#include "discretize/kernels/stencil_data.hpp"
#include "discretize/material.hpp"
#include "geometry/voxel_grid.hpp"

namespace tecido {

/// The diffusion operator on a voxel grid, divided by the mass, in the layout of StencilData.
/// Segments with equal weights share one pattern, so uniform tissue stores almost none.
struct VoxelStencil {
    int arms = 0;
    std::vector<double> weights_per_ms;
    std::vector<kernel::Index> patterns;
    std::vector<kernel::Index> row_offsets;  ///< of one segment alone, for a full box
    bool is_full_box = false;
    /// No eigenvalue is larger than this in size (Gershgorin's bound).
    double fastest_rate_per_ms = 0;

    [[nodiscard]] double device_bytes(Precision precision) const;
};

VoxelStencil assemble_stencil(const VoxelGrid& grid, const CoefficientField& coefficients);

/// A stencil's copy on a device.
class DeviceStencil {
public:
    DeviceStencil(Device& device, Precision precision, const VoxelStencil& stencil);

    [[nodiscard]] const kernel::StencilData& data() const { return data_; }

private:
    ScalarArray weights_;
    Buffer patterns_;
    Buffer row_offsets_;
    kernel::StencilData data_ = {};
};

}  // namespace tecido
