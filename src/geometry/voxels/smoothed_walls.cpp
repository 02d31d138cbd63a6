#include "geometry/voxels/smoothed_walls.hpp"

#include "geometry/outer_facets.hpp"
#include "geometry/voxels/surface_net.hpp"

namespace tecido {

namespace {

/// In spacings, from its voxel's centre.
struct MovedFace {
    Vector middle = {};
    Vector area = {};  ///< times the normal
};

MovedFace moved_face(const Facet& face, const Hexahedron& shape) {
    MovedFace moved;
    for (int corner = 0; corner < 8; ++corner) {
        if (dot(Hexahedron::cube_corner(corner), face.normal) < 0) continue;
        add_times(moved.middle, 0.25, shape.corners[corner]);
        add_times(moved.area, 1, shape.face_share(corner, axis_across(face)));
    }
    return moved;
}

bool share_a_corner(const Facet& one, const Facet& other, double spacing_mm) {
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
        const double reach = 1.1 - (std::abs(one.normal[axis]) + std::abs(other.normal[axis])) / 2;
        return std::abs(one.site.position_mm[axis] - other.site.position_mm[axis]) < reach * spacing_mm;
    });
}

}  // namespace

std::vector<WallPoint> find_smoothed_walls(const VoxelGrid& grid, std::span<const Facet> faces) {
    const PaddedBox box(grid);
    const SurfaceNet net(box, [](Slot) { return 0; });
    const auto voxel_of = [&](const Facet& face) { return box.number_of(grid.voxel_of(face.row)); };
    std::vector<MovedFace> moved(faces.size());
    std::ranges::transform(faces, moved.begin(),
                           [&](const Facet& face) { return moved_face(face, net.shape_of(voxel_of(face))); });
    // A face still leans towards its own axis, so the normal is that of all around it on the same side of any
    // edge.
    const auto area_around = [&](std::int64_t at) {
        constexpr double least_cosine = 0.7;
        const PaddedBox::Number first = voxel_of(faces[at]) - box.offset(7);
        Vector sum = {};
        for (int near = 0; near < 27; ++near) {
            const Slot slot =
                box.slot_at(first + near % 3 + near / 3 % 3 * box.stride(1) + near / 9 * box.stride(2));
            for (const Facet& other : std::ranges::equal_range(faces, slot, {}, &Facet::row)) {
                const Vector& area = moved[&other - faces.data()].area;
                if (share_a_corner(faces[at], other, grid.spacing_mm()) &&
                    dot(area, moved[at].area) >= least_cosine * length_of(area) * length_of(moved[at].area))
                    add_times(sum, 1, area);
            }
        }
        return sum;
    };
    std::vector<WallPoint> walls(faces.size());
    parallel_ranges(std::ssize(faces), 1024, [&](std::int64_t begin, std::int64_t end) {
        constexpr double least_facing = 0.01;
        for (std::int64_t at = begin; at < end; ++at) {
            const Facet& face = faces[at];
            const Vector area = area_around(at);
            const double facing = std::max(dot(area, face.normal), least_facing * length_of(area) + 1e-12);
            WallPoint& wall = walls[at] = {grid.position_mm(face.row),
                                           std::clamp(dot(moved[at].middle, area) / facing, 0.0, 1.0),
                                           times(-1 / facing, area)};
            wall.slopes[axis_across(face)] = 0;
            add_times(wall.position_mm, wall.reach * grid.spacing_mm(), face.normal);
        }
    });
    return walls;
}

}  // namespace tecido
