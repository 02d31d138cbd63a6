#pragma once

#include "discretize/couplings.hpp"

namespace tecido {

/// An operator with no eigenvalue beyond `rate_per_ms`, in which the few elements that would exceed
/// it are implicit.
///
/// With K the stiffness and S that of those elements, it is -(M + S / rate)^-1 K. The elements form small
/// clusters, so the inverse is written out and a step costs no solve. Charge is still conserved, and a
/// step of 1 / rate is backward Euler for S. Empty if a cluster, or the operator, would grow too large.
std::optional<DiffusionOperator> soften_stiff_elements(const Couplings& couplings,
                                                       const ElementMatrices& elements, double rate_per_ms);

}  // namespace tecido
