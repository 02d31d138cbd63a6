#pragma once

#include "codegen/integration_plan.hpp"

namespace tecido {

/// The function that gives each state's change over one step, from the rates and a plan.
Function build_increments(const Function& rates, const CellInputs& layout,
                          const std::vector<StateUpdate>& updates);

}  // namespace tecido
