#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// The solution of Laplace's equation that is 1 on some faces and 0 on others, with no flux through the rest.
/// It is 0 in a piece that has none of them.
std::vector<double> solve_laplace(const Wall& wall, std::span<const int> ones, std::span<const int> zeros);

/// By least squares over each node's neighbours. In voxels it is smoothed over the steps of the surface.
std::vector<Vector> gradient_of(const Wall& wall, std::span<const double> values);

}  // namespace tecido
