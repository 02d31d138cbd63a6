#pragma once

#include "discretize/couplings.hpp"

namespace tecido {

/// For a unit coefficient: the operator with slivers made to conduct less, until they are no faster than the
/// fastest hundredth of the nodes, or than 8 times a middling one. They still tie their corners together far
/// more tightly than the elements around them, and the couplings stay symmetric.
DiffusionOperator temper_stiff_elements(const Couplings& couplings, const ElementMatrices& elements);

}  // namespace tecido
