#pragma once

#include "app/case.hpp"
#include "app/section.hpp"

namespace tecido {

/// Reads `method.diffusion` and `[solver]`.
void read_solvers(Section& root, Case& into);

}  // namespace tecido
