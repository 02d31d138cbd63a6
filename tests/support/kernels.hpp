#pragma once

#include <vector>

#include "codegen/compiler.hpp"
#include "model/load.hpp"

namespace tecido::testing {

/// Prints and compiles a function of up to two inputs, and gives its outputs for each x and y.
std::vector<std::vector<double>> run_compiled(Device& device, Precision precision, const Function& function,
                                              const std::vector<double>& x, const std::vector<double>& y);

/// A model's cells as its file has them.
CellKind kind_of(const Model& model);

CellProgram compile(const CellKind& kind, double step_ms, const CompilerOptions& options = {});

/// A program's increments in the interpreter, with its table.
std::vector<double> increments_at(const CellProgram& program, std::vector<double> inputs);

/// How many live nodes of a function have this operation.
int count_operations(const Function& function, Op op);

}  // namespace tecido::testing
