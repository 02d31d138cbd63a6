#pragma once

#include "codegen/integration_plan.hpp"

namespace tecido {

/// How a state's decay within a step is found.
enum class Decay {
    exact,
    rational  ///< of fourth order, and needs no exponential
};

/// The function that gives each state's change over one step, from the rates and a plan.
Function build_increments(const Function& rates, const CellInputs& layout,
                          const std::vector<StateUpdate>& updates, Decay decay = Decay::exact);

}  // namespace tecido
