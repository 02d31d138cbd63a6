#pragma once

#include "geometry/interpolation/interpolant.hpp"

namespace tecido {

/// Interpolates values at scattered points, of which there is at least one, by a weighted linear fit to the
/// nearest. It passes through the values and stays within their range. Along any direction in which the
/// nearest points do not spread it has no slope, so at worst it is their weighted mean.
Interpolant interpolate_cloud(std::vector<Point> points_mm, std::vector<double> values);

}  // namespace tecido
