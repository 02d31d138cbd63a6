#pragma once

#include "geometry/nearest_points.hpp"
#include "physics/cardiac/purkinje/growth.hpp"

namespace tecido {

/// One endocardium as a smooth surface that fibres can be led along.
class Lining {
public:
    struct Spot {
        Point point_mm;
        Vector normal;  ///< into the cavity
        int sample;     ///< the nearest
    };

    /// The samples must outlive it.
    Lining(const VentricleFields& ventricles, const Endocardium& samples);

    [[nodiscard]] int samples() const { return static_cast<int>(places_.size()); }
    [[nodiscard]] double spacing_mm() const { return samples_.spacing_mm; }
    [[nodiscard]] const EndocardialPlace& place_of(int sample) const { return places_[sample]; }
    [[nodiscard]] Spot spot_of(int sample) const;
    /// The sample whose coordinates are the nearest.
    [[nodiscard]] int find(const EndocardialPlace& place) const;

    /// The point of the surface under one that lies near it, on the side that faces about the same way.
    /// Empty beyond its edge.
    [[nodiscard]] std::optional<Spot> project(const Point& point_mm, const Vector& normal) const;
    /// A short and smooth way from one sample to another, without the first.
    [[nodiscard]] std::vector<Point> path_mm(int from, int to) const;

private:
    const Endocardium& samples_;
    PointTree tree_;
    std::vector<EndocardialPlace> places_;
    Tree graph_;  ///< of the samples that are neighbours
    std::vector<bool> is_in_main_piece_;
};

}  // namespace tecido
