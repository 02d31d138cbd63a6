#include "discretize/diffusion_operator.hpp"

namespace tecido {

std::vector<double> masses_of(const Discretisation& discretisation, const Sites& nodes) {
    std::vector<double> masses(nodes.numbering().owned);
    for (Slot slot = 0; slot < std::ssize(masses); ++slot) {
        if (nodes.is_used(slot)) masses[slot] = discretisation.mass_uF(slot);
    }
    return masses;
}

}  // namespace tecido
