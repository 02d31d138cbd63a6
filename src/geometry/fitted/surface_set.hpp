#pragma once

#include <map>

#include "expr/field.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// The smooth surfaces that some conditions are made of, each as the zero of a field. A comparison gives one,
/// or several if its level has kinks, jumps or several zeros. Corners are then where two of them meet.
class SurfaceSet {
public:
    /// The box is that of the domain.
    explicit SurfaceSet(const std::array<Point, 2>& box_mm) : box_mm_(box_mm) {}

    /// Adds a condition's surfaces, and gives it as a formula of `logic`, whose inputs are the surfaces'
    /// signs.
    NodeId add(const Field& condition);

    Graph logic;
    std::vector<Field> surfaces;

private:
    struct Parts;

    Expr truth_of(Expr condition, Parts& parts);
    Expr sign_of(Expr level, Parts& parts);
    /// The least and the greatest that a `floor` may take in the box.
    [[nodiscard]] std::array<double, 2> values_of(Expr floor, const Parts& parts) const;
    Expr sign_by_steps(Expr level, Expr floor, Parts& parts);
    [[nodiscard]] std::vector<Site> sample_sites(int count) const;
    Expr add_surface(const Field& level);

    std::array<Point, 2> box_mm_;
    std::vector<std::vector<double>> samples_;  ///< by surface, of unit length
};

/// A condition for each comparison in a field, at which its value may jump.
std::vector<Field> comparisons_in(const Field& field);

}  // namespace tecido
