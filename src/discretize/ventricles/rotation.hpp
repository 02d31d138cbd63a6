#pragma once

#include "discretize/ventricles/meridians.hpp"

namespace tecido {

enum class WallPart : std::int8_t { left_free_wall, right_free_wall, septum, unknown };

/// The rotational coordinate of Schuler et al. (2021). In both free walls it rises from 0 at their posterior
/// junction to 2/3 at the anterior one, and across the septum it goes on to 1.
class Rotation {
public:
    /// `parts` is by node of the meridians' coarse wall, and may have gaps and specks; it is empty for a
    /// single ventricle. The lattice and the meridians must outlive it.
    Rotation(const WallLattice& lattice, const Meridians& meridians, const VentricleAxes& axes,
             std::vector<WallPart> parts);

    /// To the lattice's precision.
    [[nodiscard]] WallPart part_at(const Point& point_mm) const;
    /// `apicobasal` is that of the meridians.
    [[nodiscard]] double at(const Point& point_mm, double apicobasal, WallPart part) const;

private:
    static constexpr int levels = 8;

    /// About the left ventricle's long axis: 0 towards the right ventricle, and positive in front of it.
    [[nodiscard]] double angle_of(const Point& point_mm) const;
    void find_junctions();
    void span_right_wall(const WallLattice& lattice);

    const Meridians& meridians_;
    Point origin_mm_;
    Vector rightwards_ = {};
    Vector forwards_ = {};
    std::vector<WallPart> parts_;
    /// The angles of the posterior and the anterior junction, from the apex to the base.
    std::array<std::array<double, levels>, 2> junctions_ = {};
    std::optional<CoarseWall> right_wall_;
    std::vector<float> right_shares_;
};

/// The segment of the left ventricle, from 1 to 17, after Cerqueira et al. (2002).
int aha_segment(double apicobasal, double rotational);

/// The apicobasal coordinates at which the apical, the middle and the basal ring begin.
inline constexpr std::array aha_levels = {0.1, 0.4, 0.7};
/// The rotational coordinate of the middle of the anterior segments.
inline constexpr double anterior_rotational = 7.0 / 12;

}  // namespace tecido
