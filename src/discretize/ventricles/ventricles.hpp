#pragma once

#include "discretize/ventricles/surfaces.hpp"

namespace tecido {

/// Angles in radians, at the endocardium and at the epicardium.
struct FibreRule {
    std::array<double, 2> helix = {};        ///< of the fibre, from the circumference towards the base
    std::array<double, 2> sheet_angle = {};  ///< of the sheet, from the outward direction about the fibre
};

/// Where the ventricles lie, and which way they point.
struct VentricleAxes {
    Point centre_mm = {};  ///< of the epicardium
    Point base_mm = {};
    Point apex_mm = {};
    std::optional<Vector> rightwards;  ///< from the left cavity to the right one, if there is one
};

/// Coordinates, fibres and sheets of one or two ventricles, from solutions of Laplace's equation between
/// their surfaces. It follows Bayer et al. (2012), but turns each wall's own axes, where they interpolate
/// between turned ones: so the angle is linear in the coordinate, however far it turns.
class Ventricles {
public:
    /// What is known at a node, or at the centre of an element.
    struct Local {
        double transmural = 0;       ///< 0 at any endocardium, 1 at the epicardium
        double right_ventricle = 0;  ///< 0 in the left free wall, 1 in the right, and between in the septum
        Vector fibre = {};
        Vector sheet = {};
    };

    /// Without an apex, it is where the axis of the left cavity meets the epicardium.
    Ventricles(const Wall& wall, const VentricleSurfaces& surfaces, const FibreRule& rule,
               std::optional<Point> apex_mm);

    [[nodiscard]] const VentricleAxes& axes() const { return axes_; }
    /// At the mean of some of the wall's nodes.
    [[nodiscard]] Local at(std::span<const int> nodes) const;
    /// Along the long axis: 0 at the apex, 1 at the centre of the base.
    [[nodiscard]] double apicobasal(const Point& point_mm) const;

private:
    /// A solution that is 1 on one surface and 0 on the others.
    struct Potential {
        std::vector<double> values;
        std::vector<Vector> gradients;

        Potential() = default;
        Potential(const Wall& wall, std::span<const int> ones, std::span<const int> zeros);
        [[nodiscard]] std::pair<double, Vector> mean(std::span<const int> nodes) const;
    };

    FibreRule rule_;
    VentricleAxes axes_;
    Potential base_;
    Potential epicardium_;
    Potential right_;  ///< empty for one ventricle
};

}  // namespace tecido
