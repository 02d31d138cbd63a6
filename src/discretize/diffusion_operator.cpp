#include "discretize/diffusion_operator.hpp"

namespace tecido {

Slab<double> masses_of(const Discretisation& discretisation, const Sites& nodes, IndexRange slots) {
    Slab<double> masses(slots);
    for (Slot slot = slots.begin; slot < slots.end; ++slot) {
        if (nodes.is_used(slot)) masses[slot] = discretisation.mass_uF(slot);
    }
    return masses;
}

}  // namespace tecido
