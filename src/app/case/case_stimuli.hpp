#pragma once

#include "app/case/case_tissue.hpp"
#include "physics/stimulus.hpp"

namespace tecido {

/// Reads `[stimulus]` and `[ground]`, once the case has its end.
void read_stimuli(Section& root, const CaseScope& scope, Case& into);

}  // namespace tecido
