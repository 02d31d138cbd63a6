#pragma once

#include "discretize/diffusion_operator.hpp"

namespace tecido {

/// Gives a field's values at some sites. It is called from several threads at once.
using SiteValues = std::function<std::vector<double>(std::span<const Site>)>;

/// For each field, and by slot: the sum of a node's conductances times the field's differences to its
/// neighbours.
std::vector<Slab<float>> apply_conductances(std::span<const SiteValues> fields, const Sites& nodes,
                                            const Discretisation& tissue, const DiffusionOperator& rates,
                                            IndexRange slots);

}  // namespace tecido
