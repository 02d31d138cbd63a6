#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// Even samples of some of a wall's faces, about 1 mm apart in a human heart.
struct Endocardium {
    std::vector<Point> points_mm;
    std::vector<Vector> normals;  ///< out of the wall
    std::vector<Site> sites;      ///< a node of the wall beside each
    double spacing_mm = 0;
};

Endocardium sample_endocardium(const Wall& wall, std::span<const int> faces);

}  // namespace tecido
