#pragma once

#include "codegen/compiler.hpp"

namespace tecido {

/// The states whose error steers an adaptive step, the voltage first, each with one over its size.
/// The program's increments must still have only the inputs of CellInputs.
std::vector<std::pair<int, double>> watch_states(const CellProgram& program, const Survey& survey);

}  // namespace tecido
