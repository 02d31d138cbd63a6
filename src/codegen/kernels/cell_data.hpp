#pragma once

#include "device/kernels/index.hpp"

namespace tecido::kernel {

/// What the cells of one kind share. Pointers are to Scalar on the device.
struct CellData {
    const void* uniforms;
    const void* table_row_zero;  ///< the row of 0 mV
};

/// The local error of an adaptive step, as a share of a state's size. That of a beat goes as its root.
constexpr double step_tolerance = 3e-6;

/// Where a run first went wrong, as one number whose least value is the earliest failure:
/// the step since the last check, the slot, and the state.
using FailureCode = unsigned long long;
constexpr FailureCode no_failure = ~FailureCode{0};
constexpr int failure_step_shift = 44;
constexpr int failure_slot_shift = 12;

}  // namespace tecido::kernel
