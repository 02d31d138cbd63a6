#pragma once

#include <optional>

#include "codegen/compiler.hpp"

namespace tecido {

/// The settings of `[method]`.
struct Method {
    CompilerOptions compiler;
    std::optional<bool> voltage_tables;  ///< left to the device if empty

    /// `in_registers` is for cells outside tissue, whose steps make no trip through memory.
    [[nodiscard]] CompilerOptions options_for(const Device& device, bool in_registers) const;
};

}  // namespace tecido
