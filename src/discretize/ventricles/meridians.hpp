#pragma once

#include "discretize/ventricles/axes.hpp"
#include "discretize/ventricles/coarse_wall.hpp"
#include "discretize/ventricles/laplace.hpp"

namespace tecido {

/// The paths along the wall from the apex to the base, as a solution of Laplace's equation gives them.
class Meridians {
public:
    /// The lattice must outlive it.
    Meridians(const Wall& wall, const WallLattice& lattice, const VentricleSurfaces& surfaces,
              const VentricleAxes& axes);

    /// The lattice's solid cells and those beside them.
    [[nodiscard]] const CoarseWall& coarse() const { return coarse_; }
    [[nodiscard]] Vector to_base(const Point& point_mm) const;
    /// The share of its path that a point has behind it. NaN in a loose piece of the wall.
    [[nodiscard]] double share_at(const Point& point_mm) const { return coarse_.value_at(shares_, point_mm); }

private:
    CoarseWall coarse_;
    std::vector<Gradient> gradients_;
    std::vector<float> shares_;
};

}  // namespace tecido
