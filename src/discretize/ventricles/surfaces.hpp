#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// Faces of a wall. One ventricle has no right endocardium.
struct VentricleSurfaces {
    std::vector<int> base;
    std::vector<int> epicardium;
    std::vector<int> endocardium;
    std::vector<int> right_endocardium;
};

/// Tells the surfaces apart as the pieces into which a base cuts the rest. Empty unless there are two or
/// three.
std::optional<VentricleSurfaces> find_surfaces(const Wall& wall, std::vector<int> base);

/// The same, with the base as the largest flat side of the wall, where it was cut off.
std::optional<VentricleSurfaces> find_surfaces(const Wall& wall);

double area_of(const Wall& wall, std::span<const int> faces);
std::vector<Point> centres_of(const Wall& wall, std::span<const int> faces);
/// By area.
Point centroid_of(const Wall& wall, std::span<const int> faces);

}  // namespace tecido
