#pragma once

// With several parts, vectors keep their whole length, and a matrix has entries only in the rows that its
// part needs.

#include "linalg/general/toolkit.hpp"
#include "parallel/share.hpp"

namespace tecido::general {

/// Collective. The reach is the same on both sides, so it also holds all rows that read the own ones.
Share share_rows(const Toolkit& tools, const Part& part, const DeviceMatrix& matrix);
/// The same, also for the columns of a prolongation from these rows.
Share share_rows(const Toolkit& tools, const Part& part, const ShortMatrix& matrix,
                 const ShortMatrix& prolongation);

/// Collective. With the rows of the share's reach as well as the own ones.
ShortMatrix widened(const Share& share, const ShortMatrix& matrix);
DeviceMatrix widened(const Share& share, const DeviceMatrix& matrix);

}  // namespace tecido::general
