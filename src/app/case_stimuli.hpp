#pragma once

#include "app/case_tissue.hpp"
#include "physics/stimulus.hpp"

namespace tecido {

/// Reads every `[stimulus.NAME]`.
std::vector<Stimulus> read_stimuli(const Section& stimuli, const CaseScope& scope, double end_ms);

}  // namespace tecido
