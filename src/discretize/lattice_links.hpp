#pragma once

#include <algorithm>
#include <cmath>

#include "discretize/material.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// A conductivity between voxels that are some steps apart. The first step that is not 0 is positive.
struct LatticeLink {
    Voxel offset = {};
    double conductivity_S_per_m = 0;
};

/// A tensor as the sum of conductivity * offset offset^T, with no conductivity negative. Some may be 0.
using LatticeLinks = std::array<LatticeLink, 6>;

inline constexpr int longest_link_step = 4;
/// As a share of the trace. It is far above the rounding of a right angle's cosine.
inline constexpr double negligible_coupling = 1e-13;

/// Those to a voxel's faces and edges. Some are negative beyond a ratio of 3.7, or 5.8 in a plane.
LatticeLinks short_links(const Tensor& tensor, int dimension);
/// The conductivity of one of those, or 0.
[[gnu::always_inline]] inline double short_link(const Tensor& tensor, const Voxel& offset, int dimension) {
    const auto coupling = [&, least = negligible_coupling * tensor.trace()](int a, int b) {
        return std::max(a, b) < dimension && std::abs(tensor(a, b)) > least ? tensor(a, b) : 0;
    };
    const int first = offset[0] != 0 ? 0 : offset[1] != 0 ? 1 : 2;
    const int last = offset[2] != 0 ? 2 : offset[1] != 0 ? 1 : 0;
    if (first != last) return std::max(0.0, offset[last] * coupling(first, last));
    return coupling(first, first) - std::abs(coupling(first, (first + 1) % 3)) -
           std::abs(coupling(first, (first + 2) % 3));
}

/// Selling's decomposition (Fehrenbach and Mirebeau 2014), which exists for any tensor. Ratios beyond about
/// 60 would need longer steps than are allowed, and conduct a little more across the fibres instead.
LatticeLinks selling_links(const Tensor& tensor, int dimension);

}  // namespace tecido
