#pragma once

#include "device/kernels/dialect.hpp"

namespace tecido::kernel {

/// A few streams at once keep more of the memory busy than one.
constexpr int copied_rows = 4;

struct CopyArguments {
    const void* input;
    void* output;
    Index stride;
};

TECIDO_INLINE void copy_rows(const CopyArguments& arguments, Index item) {
    Real values[copied_rows];
    TECIDO_UNROLL
    for (int row = 0; row < copied_rows; ++row)
        values[row] = load_at(arguments.input, row * arguments.stride + item * lanes);
    TECIDO_UNROLL
    for (int row = 0; row < copied_rows; ++row)
        store_at(arguments.output, row * arguments.stride + item * lanes, values[row]);
}

}  // namespace tecido::kernel
