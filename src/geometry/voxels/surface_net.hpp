#pragma once

#include "geometry/voxels/hexahedron.hpp"
#include "geometry/voxels/padded_box.hpp"

namespace tecido {

/// Moves the corners of voxels, by at most half a spacing along each axis, so that the staircases between
/// their labels become the smooth surfaces that they stand for. Flat faces and sharp edges stay, and so does
/// whatever is too thin to tell.
class SurfaceNet {
public:
    using Number = PaddedBox::Number;

    /// `label_of` gives 0 or more. The box must outlive it.
    SurfaceNet(const PaddedBox& box, const std::function<int(Slot)>& label_of);

    [[nodiscard]] const PaddedBox& box() const { return box_; }
    [[nodiscard]] bool is_cube(Number voxel) const { return is_shaped_[voxel] == 0; }
    [[nodiscard]] Hexahedron shape_of(Number voxel) const;

private:
    using Shift = std::array<float, 3>;  ///< in spacings

    /// A corner on a surface. Its bits stand for the steps down and up x, then y, then z.
    struct Knot {
        Number corner;
        std::uint8_t links;  ///< to the corners that it is smoothed towards
        bool is_on_edge;     ///< a sharp one, or one where three labels meet
    };

    void find_knots(const std::function<int(Slot)>& label_of);
    void smooth();
    /// Draws back the corners of voxels that would be squashed.
    void keep_volumes();

    const PaddedBox& box_;
    LargeVector<Knot> knots_;
    LargeVector<int> knot_at_;  ///< by corner, or -1
    std::vector<Shift> shifts_;
    LargeVector<std::uint8_t> is_shaped_;  ///< by voxel
};

}  // namespace tecido
