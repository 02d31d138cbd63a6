#pragma once

#include "discretize/material.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// The coefficients at about `count` sites that are spread evenly over the slots, and at some in every zone.
/// Those without cells are left out.
std::vector<std::pair<Slot, Coefficients>> sample_coefficients(const Sites& sites, const MaterialMap& map,
                                                               int count);

struct PrincipalAxis {
    Vector direction;
    double conductivity_S_per_m;
};

/// Those of a tensor within the space that some orthogonal unit vectors span, with the least conductivity
/// first. Any with less than a hundredth of the greatest are left out, since no wave is meant to go that way.
std::vector<PrincipalAxis> principal_axes(const Tensor& tensor, std::span<const Vector> within);

}  // namespace tecido
