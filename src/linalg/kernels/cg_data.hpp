#pragma once

#include "device/kernels/index.hpp"

namespace tecido::kernel {

enum CgStatus : int { cg_running, cg_converged, cg_broke_down };

/// The numbers that carry over from one kernel of a solve to the next. They stay on the device.
struct CgState {
    double first_norm;  ///< of the residual: its product with the preconditioned one
    double norm;
    double alpha;
    double beta;
    int iterations;
    CgStatus status;
};

/// Untyped pointers are to Scalar on the device.
struct CgData {
    void* solution;
    void* residual;
    void* preconditioned;
    void* product;  ///< of the matrix and the preconditioned residual
    void* direction;
    void* direction_product;
    const void* inverse_diagonal;
    CgState* state;
    double relative_norm;  ///< either this or the absolute one is enough
    double absolute_norm;
    int is_first;
};

/// `System::Data` is what the matrix needs.
template <class SystemData>
struct CgProductArguments {
    CgData cg;
    SystemData system;
};

}  // namespace tecido::kernel
