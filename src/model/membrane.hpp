#pragma once

#include <vector>

#include "model/model.hpp"

namespace tecido {

/// The state that is the membrane voltage, by annotation, label, unit, stimulus or name.
int find_voltage(const Model& model);

/// The variables that are the model's own stimulus, by annotation, label or name, or as terms of dV/dt
/// that depend on time and on no state. They are held at 0.
std::vector<int> find_own_stimulus(const Model& model);

}  // namespace tecido
