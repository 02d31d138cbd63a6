#pragma once

#include "physics/cardiac/front/front_calibration.hpp"

namespace tecido {

/// The cell whose trials choose the resolution for this one.
///
/// Most changes to a model, such as a block of a potassium current, leave its wavefront as it is. The model
/// with its usual parameters then stands in. Otherwise one with rounded parameters may. So the runs of a
/// sweep share a few trials, and each still gets what it would alone.
TrialCell choose_stand_in(const TrialCell& cell, const CellSpec& spec, const TrialSettings& settings);

}  // namespace tecido
