#pragma once

#include <span>
#include <vector>

#include "geometry/mesh/mesh.hpp"
#include "render/pictures/map_picture.hpp"
#include "render/pictures/map_views.hpp"
#include "render/pictures/view_raster.hpp"

namespace tecido {

/// A mesh as seen along the axes, worked out once so that each field on it is cheap to draw.
///
/// A curved surface or a solid has three shaded views, from +z, -y and +x, unless others are wanted. A mesh
/// that is flat in a plane of the axes has one unshaded view, and a straight cable along an axis a single
/// row.
class MeshViews {
public:
    /// `drawn` says which elements are tissue; if it is empty, all are.
    MeshViews(const Mesh& mesh_mm, const std::vector<bool>& drawn, const MapViews& wanted = {});

    /// Values are interpolated over each element. A pixel is NaN where NaN has over half its weight.
    [[nodiscard]] std::vector<MapPanel> panels(std::span<const float> values_by_node) const;

    struct View {
        MapPanel panel;  ///< without its values
        std::vector<NodeBlend> blends;
    };

private:
    std::size_t nodes_;
    std::vector<View> views_;
};

}  // namespace tecido
