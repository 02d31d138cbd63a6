#pragma once

#include "app/section.hpp"
#include "physics/stimulus.hpp"

namespace tecido {

/// Reads every `[stimulus.NAME]`.
std::vector<Stimulus> read_stimuli(const Section& stimuli, FieldReader& fields, double end_ms);

}  // namespace tecido
