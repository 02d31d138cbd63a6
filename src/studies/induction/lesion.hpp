#pragma once

#include "studies/induction/circuit.hpp"

namespace tecido {

/// The centres of a catheter's lesions that together cut a circuit where that takes least.
///
/// Every loop of the wave crosses any one isochrone. So the tissue is opened along an isochrone, and the
/// minimum cut between its two sides breaks all loops (compare Zahid et al. 2016).
std::vector<Point> propose_lesions(const Substrate& substrate, const ReentryCircuit& circuit);

}  // namespace tecido
