#pragma once

#include "geometry/mesh/mesh.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// An element's linear shape functions at one point of its quadrature rule.
struct ShapeSample {
    double weight;  ///< the point's share of the length, area or volume
    std::array<double, most_corners> values;
    std::array<Vector, most_corners> gradients;  ///< within the element's line or surface, if it is one
};

/// One point for a simplex, and two Gauss points along each axis for the other shapes. Pyramids and
/// prisms are hexahedra with some corners joined, so all shapes fit together.
class ElementSamples {
public:
    ElementSamples(const Mesh& mesh, int element);

    /// Points at which the element has collapsed are left out.
    [[nodiscard]] std::span<const ShapeSample> all() const { return std::span(samples_).first(count_); }
    /// The length, area or volume.
    [[nodiscard]] double size() const;
    /// The least distance across it, roughly; 0 if it has collapsed.
    [[nodiscard]] double thickness() const;
    /// Whether it is inside out at some points and not at others.
    [[nodiscard]] bool is_twisted() const { return is_twisted_; }

private:
    std::array<ShapeSample, 8> samples_;
    std::size_t corners_;
    std::size_t count_ = 0;
    bool is_twisted_ = false;
};

}  // namespace tecido
