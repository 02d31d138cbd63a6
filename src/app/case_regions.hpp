#pragma once

#include "app/case_layers.hpp"

namespace tecido {

/// The condition that a table's `where` and `tags` give together; everywhere if it has neither.
Field read_extent(const Section& section, const CaseScope& scope, Border border);

/// Reads `[region]` into the case's regions and its scar.
void read_regions(Section& root, const CaseScope& scope, Case& into);

}  // namespace tecido
