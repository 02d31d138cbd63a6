#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// A part of a wall at which a value is given.
struct WallBoundary {
    std::vector<int> faces;
    std::vector<int> nodes;
};

/// The solutions of Laplace's equation that are 1 on one of the boundaries and 0 on the others, with no flux
/// through the rest of the surface: one for each boundary but the last. They are 0 in a piece of the wall
/// that touches no boundary.
std::vector<std::vector<float>> solve_laplace(const Wall& wall, std::span<const WallBoundary> boundaries);

using Gradient = std::array<float, 3>;
inline Vector widened(const Gradient& gradient) { return {gradient[0], gradient[1], gradient[2]}; }

/// By least squares over each node's neighbours. In voxels it is smoothed over the steps of the surface.
std::vector<Gradient> gradient_of(const Wall& wall, std::span<const float> values);

/// How far each node has come along its path of steepest rise, from the nodes `from` to the nodes `to`, as a
/// share of that path's length. The potential rises from the first to the second.
std::vector<float> share_of_path(const Wall& wall, std::span<const float> potential,
                                 std::span<const Gradient> gradients, std::span<const int> from,
                                 std::span<const int> to);

}  // namespace tecido
