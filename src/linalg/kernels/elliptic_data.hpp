#pragma once

// Untyped pointers are to Scalar on the device.

#include "linalg/kernels/cg_data.hpp"
#include "linalg/kernels/operator_data.hpp"

namespace tecido::kernel {

/// The matrix whose product with x is leak x - sum of coupling (x_neighbour - x).
struct ConductorData {
    OperatorData couplings;
    const void* leaks;
};

/// One Jacobi sweep; without a diagonal, the residual.
struct SweepArguments {
    const CgState* state;
    ConductorData matrix;
    const void* right_side;
    const void* input;
    void* output;
    const void* inverse_diagonal;
    double weight;
};

/// With a diagonal it restricts, and takes the first sweep from zero. Without, it adds a prolongation.
struct TransferArguments {
    const CgState* state;
    OperatorData weights;
    const void* input;
    void* output;
    void* swept;
    const void* inverse_diagonal;
    double weight;
};

struct DenseArguments {
    const CgState* state;
    const void* matrix;  ///< symmetric
    const void* input;
    void* output;
    Index size;
};

struct RefinementArguments {
    double* solution;
    const double* earlier[2];  ///< the last solution, and the one before
    double shares[3];          ///< of those, and of the oldest, which the solution replaces
    const void* right_side;    ///< at a fixed node, its value
    const void* inverse_diagonal;
    void* residual;
    const void* correction;
    const void* mean_weights;
    void* result;
    double* goal;
    double* mean;
    double goal_per_energy;
    ConductorData matrix;
};

}  // namespace tecido::kernel
