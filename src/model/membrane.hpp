#pragma once

#include <vector>

#include "model/model.hpp"

namespace tecido {

/// The state that is the membrane voltage, by annotation, label or name.
int find_voltage(const Model& model);

/// The variables that are the model's own stimulus, by annotation, label or name. They are held at 0.
std::vector<int> find_own_stimulus(const Model& model);

}  // namespace tecido
