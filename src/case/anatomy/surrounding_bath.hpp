#pragma once

#include "case/case_sections.hpp"

namespace tecido {

/// That of its region, which is below any that a case can give.
inline constexpr std::int64_t bath_priority = -1'000'001;

/// Widens a box of voxels by the margin of `[bath]`. The shape keeps its tissue, which is all that the
/// anatomy's own fields and places know.
void widen_for_bath(Setting& table, Anatomy& anatomy);

/// After the regions. Makes all of that box but the shape a region of bath.
void fill_with_bath(Setting& table, FieldReader& fields, SpatialCase& into);

}  // namespace tecido
