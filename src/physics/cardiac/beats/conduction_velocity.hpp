#pragma once

#include "case/anatomy/anatomy.hpp"

namespace tecido {

/// The nodes that share a voxel's face, an element or a network's edge with one.
std::vector<Slot> neighbours_of(const Geometry& geometry, Slot slot);

/// Finds a wave's velocity at a node from the plane that best fits the activation times around it.
class VelocityFit {
public:
    /// The geometry must outlive it.
    VelocityFit(const Anatomy& anatomy, const Geometry& geometry);

    /// In m/s. The delays are those of the neighbours, and NaN for any that the wave missed. It is NaN where
    /// no plane wave fits, as at a collision, a line of block, or a source.
    [[nodiscard]] Vector velocity_at(Slot slot, std::span<const Slot> neighbours,
                                     std::span<const double> delays_ms) const;

    /// By slot: the speed, and then its components along x, y and z.
    [[nodiscard]] std::array<std::vector<float>, 4> map(std::span<const double> activation_ms) const;

private:
    const Geometry& geometry_;
    int dimension_;
};

}  // namespace tecido
