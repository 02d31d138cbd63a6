#pragma once

#include "geometry/places/place_finder.hpp"

namespace tecido {

/// Calls `visit(other, axis, step)` for the voxels that share a face with one, also outside the box.
template <class Visit>
void for_each_face(const VoxelGrid& grid, const Voxel& voxel, const Visit& visit) {
    for (int axis = 0; axis < grid.dimension(); ++axis) {
        for (const int step : {-1, 1}) {
            Voxel other = voxel;
            other[axis] += step;
            visit(other, axis, step);
        }
    }
}

/// The distance in mm from a place, along the shortest path through the voxels where a condition holds.
Source march_through_voxels(const std::shared_ptr<const VoxelGrid>& grid, const SharedPlace& place,
                            const Field& through);

}  // namespace tecido
