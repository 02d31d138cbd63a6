#pragma once

#include "device/device.hpp"

namespace tecido {

/// One thread takes one node, and a warp reads 32 neighbouring values.
inline constexpr VectorShape gpu_shape{.lanes = 1, .tile = 32, .table_group = 4};

/// The first visible NVIDIA GPU. Throws RunError with the reason if none can be used.
std::unique_ptr<Device> make_cuda_device(int gpu = 0);

}  // namespace tecido
