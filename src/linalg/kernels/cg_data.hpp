#pragma once

#include "device/kernels/index.hpp"

namespace tecido::kernel {

enum CgStatus : int { cg_running, cg_converged, cg_broke_down };

/// The numbers that carry over from one kernel of a solve to the next. They stay on the device.
struct CgState {
    double first_norm;  ///< of the residual: its product with the preconditioned one
    double norm;
    double goal;  ///< a norm that is small enough, whatever the first was
    double alpha;
    double beta;
    int iterations;
    CgStatus status;
};

/// Untyped pointers are to Scalar on the device.
struct CgData {
    void* solution;
    void* residual;
    const void* preconditioned;
    void* product;  ///< of the matrix and the preconditioned residual
    void* direction;
    void* direction_product;
    /// Each preconditioner starts by multiplying the residual by a diagonal, which the update does for it.
    void* scaled;
    const void* diagonal;
    double factor;
    CgState* state;
    double relative_norm;  ///< to the first
    double absolute_norm;
    const double* device_norm;  ///< a further absolute one; may be null
    int iteration;              ///< -1 for the update that starts a solve
    Index first_slot;
};

/// `SystemData` is what the matrix needs.
template <class SystemData>
struct CgProductArguments {
    CgData cg;
    SystemData system;
};

}  // namespace tecido::kernel
