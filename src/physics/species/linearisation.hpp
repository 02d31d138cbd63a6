#pragma once

// What follows from the Jacobian of the reactions, in a program from `compile_rates`.

#include "codegen/compiler.hpp"
#include "geometry/patchwork.hpp"

namespace tecido {

/// Solves (diagonal - J) x = b at one node. Its further inputs are b, and then the diagonal.
Function write_node_solution(const CellProgram& program);

/// For each species, about how fast it can grow from next to nothing within a run, by itself or in a cycle
/// with others; or 0. States are sampled within the ranges, which are those of the program's words.
std::vector<double> find_growth_per_ms(const CellProgram& program, const std::vector<double>& typical_inputs,
                                       std::span<const Patchwork::Range> ranges, double end_ms);

}  // namespace tecido
