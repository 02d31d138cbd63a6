#pragma once

#include "device/device.hpp"

namespace tecido {

struct CpuOptions {
    int vector_bytes = 0;  ///< 16, 32 or 64; 0 takes the widest that the processor has
    bool use_compiler = true;
};

std::unique_ptr<Device> make_cpu_device(const CpuOptions& options = {});

/// Runs `work(arguments, begin, end)` over the items of each launch, on all threads.
Kernel make_host_kernel(std::function<void(const void* arguments, int begin, int end)> work);

}  // namespace tecido
