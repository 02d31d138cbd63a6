#pragma once

#include "discretize/ventricles/surfaces.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

/// Where the ventricles lie, and which way they point.
struct VentricleAxes {
    Point centre_mm = {};  ///< of the epicardium
    Point base_mm = {};
    Point apex_mm = {};
    Point cavity_mm = {};  ///< the centre of the left one
    Point tip_mm = {};     ///< where that ends, at the apex
    bool has_right_ventricle = false;
    /// From the left cavity to the right one, or to where that would lie.
    Vector rightwards = {};
    bool is_rightwards_assumed = false;
    double handedness = 1;  ///< -1 in a mirror image
};

/// What the user may say of the axes.
struct Landmarks {
    /// By default it is where the axis of the left cavity meets the epicardium.
    std::optional<Point> apex_mm;
    /// A point in the middle of a single ventricle's septum.
    std::optional<Point> septum_mm;
    std::optional<bool> is_mirrored;
    ImageBearings image;
};

VentricleAxes find_axes(const Wall& wall, const VentricleSurfaces& surfaces, const Landmarks& given);

}  // namespace tecido
