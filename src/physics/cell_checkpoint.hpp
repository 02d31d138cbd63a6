#pragma once

#include "parallel/saved_state.hpp"
#include "physics/cell_group.hpp"

namespace tecido {

/// What tells one model from another in a checkpoint: the name of its file, and its states.
std::string model_identity(const Ode& ode);

// All states but the voltage go by their names, so they do not depend on how a device stores them.

void save_cells(std::span<const CellGroup> groups, const Share& share, StateSink& sink);
/// Refuses a source in which any node has another model.
void restore_cells(std::span<CellGroup> groups, const Share& share, const Geometry& geometry,
                   const StateSource& source);

}  // namespace tecido
