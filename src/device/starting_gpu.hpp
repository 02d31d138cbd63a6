#pragma once

#include "base/error.hpp"
#include "device/device.hpp"

namespace tecido {

/// Such a GPU has turned out to be unusable. Opening it in the usual way gives the cause.
struct GpuDidNotStart : RunError {
    using RunError::RunError;
};

/// The first GPU, which another thread starts while the caller prepares a case. The first call that needs the
/// GPU itself waits for that, opens it for the calling thread, and may throw GpuDidNotStart.
/// Null if there is no driver.
std::unique_ptr<Device> start_gpu();

}  // namespace tecido
