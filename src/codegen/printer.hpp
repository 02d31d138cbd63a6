#pragma once

#include <functional>
#include <string>

#include "codegen/compiler.hpp"

namespace tecido {

/// Statements that compute a function in the kernels' dialect, for either device. They are made of
/// numbers and operators alone: no text from a model file reaches them.
///
/// `input` spells each input, and `output` gives the statement that takes each result.
std::string print_function(const Function& function, const std::function<std::string(int index)>& input,
                           const std::function<std::string(int index, const std::string& value)>& output);

/// The `struct Cell` that codegen/kernels/cell.hpp describes.
std::string print_cell(const CellProgram& program, const VectorShape& shape);

/// Statements that put a function's outputs into `output[]`. It has the inputs of a program from
/// `compile_rates`, which are in `word[]`, `time_ms` and `data`, and any further ones are in `column[]`.
std::string print_rates(const CellProgram& program, const Function& function);

}  // namespace tecido
