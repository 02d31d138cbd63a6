#pragma once

#include <cstdint>

#include "expr/field.hpp"

namespace tecido {

// Seeded noise that is spread evenly from 0 to 1, so that it lies below a fraction in that share of the
// tissue. It depends on the site alone, not on the order of work or the number of parts.

/// Numbers the pieces of tissue that are fibrotic or not as a whole.
using Grain = std::function<std::int64_t(const Site&)>;

/// Each grain is independent of all others.
Source diffuse_noise(std::uint64_t seed, Grain grain);

/// Boxes of this size as grains, which gives one pattern on every geometry.
Grain box_grain(const Point& size_mm);

/// Smooth noise whose patches are about this large along each axis.
Source patchy_noise(std::uint64_t seed, const Point& size_mm);

}  // namespace tecido
