#include "discretize/ventricles/typical_electrodes.hpp"

namespace tecido {

namespace {

/// Three unit vectors: towards the apex, towards the right ventricle, and their product.
std::array<Vector, 3> frame_of(const Vector& to_apex, const Vector& rightwards) {
    const Vector third = cross(to_apex, rightwards);
    std::array frame = {to_apex, cross(third, to_apex), third};
    for (Vector& axis : frame) axis = times(1 / length_of(axis), axis);
    return frame;
}

}  // namespace

std::map<std::string, Point> place_typical_electrodes(const VentricleAxes& axes) {
    // In the chest, x is to the left, y to the back and z to the head, from the centre of the ventricles.
    std::map<std::string, Point> positions_mm = {
        {"RA", {-190, 0, 190}},  {"LA", {130, 0, 190}}, {"LL", {60, 0, -400}}, {"RL", {-130, 0, -400}},
        {"V1", {-55, -80, 25}},  {"V2", {-5, -85, 25}}, {"V3", {30, -85, 0}},  {"V4", {65, -75, -25}},
        {"V5", {105, -40, -25}}, {"V6", {125, 15, -25}}};
    constexpr double typical_length_mm = 80;
    const std::array<Vector, 3> chest = frame_of({0.66, -0.48, -0.58}, {-0.62, -0.78, -0.05});

    const Vector to_apex = difference(axes.apex_mm, axes.base_mm);
    std::array<Vector, 3> heart = frame_of(to_apex, axes.rightwards);
    heart[2] = times(axes.handedness, heart[2]);
    for (auto& [name, position_mm] : positions_mm) {
        const Vector in_chest_mm = times(length_of(to_apex) / typical_length_mm, position_mm);
        position_mm = axes.centre_mm;
        for (int axis = 0; axis < 3; ++axis)
            add_times(position_mm, dot(in_chest_mm, chest[axis]), heart[axis]);
    }
    return positions_mm;
}

}  // namespace tecido
