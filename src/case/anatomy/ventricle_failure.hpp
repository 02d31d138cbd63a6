#pragma once

#include "discretize/ventricles/cavities.hpp"

namespace tecido {

/// Says why these cavities are not those of ventricles, and draws them. A case has no output folder yet, so
/// the picture goes to the cache.
[[noreturn]] void refuse_cavities(const Place& place, const WallLattice& lattice, const Cavities& cavities);

}  // namespace tecido
