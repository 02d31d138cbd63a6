#pragma once

#include "discretize/ventricles/rotation.hpp"

namespace tecido {

/// Angles in radians, at the endocardium and at the epicardium.
struct FibreRule {
    std::array<double, 2> helix = {};        ///< of the fibre, from the circumference towards the base
    std::array<double, 2> sheet_angle = {};  ///< of the sheet, from the outward direction about the fibre
};

/// Coordinates, fibres and sheets of one or two ventricles, from solutions of Laplace's equation between
/// their surfaces. It follows Bayer et al. (2012), but turns each wall's own axes, where they interpolate
/// between turned ones: so the angle is linear in the coordinate, however far it turns.
class Ventricles {
public:
    /// A node of the wall, or the centre of an element with its nodes.
    struct Spot {
        std::span<const int> nodes;
        Point position_mm;
    };

    struct Local {
        double transmural = 0;       ///< 0 at any endocardium, 1 at the epicardium
        double right_ventricle = 0;  ///< 0 in the left free wall, 1 in the right, and between in the septum
        Vector fibre = {};
        Vector sheet = {};
    };

    Ventricles(const Wall& wall, WallLattice lattice, const VentricleSurfaces& surfaces,
               const FibreRule& rule, const Landmarks& given = {});
    Ventricles(const Ventricles&) = delete;
    Ventricles& operator=(const Ventricles&) = delete;
    ~Ventricles() = default;

    [[nodiscard]] const VentricleAxes& axes() const { return axes_; }
    [[nodiscard]] Local at(const Spot& spot) const;

    /// Along the long axis: 0 at the apex, 1 at the centre of the base.
    [[nodiscard]] double apicobasal(const Spot& spot) const;
    [[nodiscard]] double endocardial_depth_mm(const Spot& spot) const;

    // The consistent coordinates.

    /// 0 where the left cavity is the nearer, and 1 where the right is.
    [[nodiscard]] double transventricular(const Spot& spot) const;
    /// By distance: 0 at the endocardium, and 1 at the epicardium and in the middle of the septum.
    [[nodiscard]] double wall_transmural(const Spot& spot) const;
    /// By distance along the wall: 0 at the apex and 1 at the base.
    [[nodiscard]] double wall_apicobasal(const Spot& spot) const;
    [[nodiscard]] double rotational(const Spot& spot) const;
    /// 0 in the right free wall.
    [[nodiscard]] double aha(const Spot& spot) const;

private:
    /// A solution that is 1 on one surface and 0 on the others.
    struct Potential {
        std::vector<float> values;
        std::vector<Gradient> gradients;

        [[nodiscard]] std::pair<double, Vector> mean(std::span<const int> nodes) const;
    };

    /// Each part of the wall lies between two surfaces, so the third one's potential is the flattest there.
    /// Where all are flat, as in a trabecula, it is `likely`.
    [[nodiscard]] WallPart find_part(std::span<const int> nodes, WallPart likely) const;
    [[nodiscard]] WallPart part_at(const Spot& spot) const;
    [[nodiscard]] std::vector<WallPart> coarse_parts(const Wall& wall) const;

    FibreRule rule_;
    VentricleAxes axes_;
    WallLattice lattice_;
    Meridians meridians_;
    Potential epicardium_;
    Potential right_;  ///< empty for one ventricle
    std::optional<Rotation> rotation_;
    // From each surface.
    std::vector<float> left_mm_;
    std::vector<float> right_mm_;
    std::vector<float> outer_mm_;
};

}  // namespace tecido
