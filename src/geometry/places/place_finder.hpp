#pragma once

#include "geometry/mesh/mesh_data.hpp"
#include "geometry/places/place_shape.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// A place in a tissue.
struct FoundPlace {
    SharedShape shape;           ///< null if the place is empty
    std::vector<bool> nodes;     ///< those on it, by a site's `node`
    std::vector<bool> elements;  ///< of a mesh
    /// Whether the shape is only the border of the place, at whose own nodes the distance is 0.
    bool is_hollow = false;
    int missed_points = 0;  ///< of a list, which lie far from the tissue

    [[nodiscard]] bool has(const Site& site) const {
        return site.element < 0 ? site.node >= 0 && nodes[site.node] : elements[site.element];
    }
};

using SharedPlace = std::shared_ptr<const FoundPlace>;

/// Finds places in a whole tissue, scar included, and measures from them. Distances are in mm, and
/// infinite where there is no way.
class PlaceFinder {
public:
    virtual ~PlaceFinder() = default;

    /// The nodes on a shape. Each of its lone points takes the nearest node.
    [[nodiscard]] virtual FoundPlace on(const SharedShape& shape) = 0;
    /// The voxels or elements that a condition selects, or else what its nodes span.
    [[nodiscard]] virtual FoundPlace where(const Field& condition) = 0;

    [[nodiscard]] virtual Source straight(const SharedPlace& place) = 0;
    /// Along the shortest path through the voxels or elements where `through` holds.
    [[nodiscard]] virtual Source geodesic(const SharedPlace& place, const Field& through) = 0;
};

std::unique_ptr<PlaceFinder> find_places_in(const VoxelShape& voxels);
std::unique_ptr<PlaceFinder> find_places_in(const SharedMesh& mesh);

}  // namespace tecido
