#pragma once

#include "device/device.hpp"

namespace tecido {

/// Those of kernels/elliptic.hpp, for one kind of operator on the finest level.
struct EllipticKernels {
    Kernel cg_update;
    Kernel cg_product;
    Kernel fine_sweep;
    Kernel coarse_sweep;
    Kernel transfer;
    Kernel dense;
    Kernel predict;
    Kernel residual;
    Kernel correct;
    Kernel subtract_mean;
};

std::string elliptic_kernels_source(int arms);
EllipticKernels load_elliptic_kernels(Device& device, Precision precision, int arms);

}  // namespace tecido
