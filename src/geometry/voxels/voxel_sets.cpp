#include "geometry/voxels/voxel_sets.hpp"

#include <atomic>

#include "base/host.hpp"
#include "geometry/data_transfer.hpp"

namespace tecido {

namespace {

/// In voxels. A centre that is exactly one spacing away would start a second layer.
constexpr double reach = 1 - 1e-6;

/// Three nodes. An edge or a corner repeats its last one.
using Patch = std::array<int, 3>;

bool is_near_edge(const Point& point, const Point& from, const Point& to) {
    const Vector edge = difference(to, from);
    Vector offset = difference(point, from);
    const double along = dot(offset, edge);
    if (along > 0) add_times(offset, -std::min(along / dot(edge, edge), 1.0), edge);
    return dot(offset, offset) < reach * reach;
}

/// `normal` has length 1, or 0 if the triangle has no area.
bool is_near_triangle(const Point& point, const std::array<Point, 3>& corners, const Vector& normal) {
    if (std::abs(dot(difference(point, corners[0]), normal)) >= reach) return false;
    bool is_above = true;
    for (int side = 0; side < 3; ++side) {
        const Point& from = corners[side];
        const Point& to = corners[(side + 1) % 3];
        if (dot(cross(difference(to, from), difference(point, from)), normal) > 0) continue;
        if (is_near_edge(point, from, to)) return true;
        is_above = false;
    }
    return is_above;
}

/// Calls `mark` with the place in `image.voxels` of each voxel near a triangle, which is in voxels.
template <class Mark>
void mark_near(const VoxelImage& image, const std::array<Point, 3>& corners, const Mark& mark) {
    Vector normal = cross(difference(corners[1], corners[0]), difference(corners[2], corners[0]));
    const double length = length_of(normal);
    normal = length > 1e-9 ? times(1 / length, normal) : Vector{};
    PointBounds bounds;
    for (const Point& corner : corners) bounds.include(corner);
    const VoxelRange range(image, bounds, reach);
    for (int z = range.begin[2]; z < range.end[2]; ++z) {
        for (int y = range.begin[1]; y < range.end[1]; ++y) {
            const std::int64_t row = number_in_box(image, 0, y, z);
            for (auto voxel = std::ranges::lower_bound(image.voxels, row + range.begin[0]);
                 voxel != image.voxels.end() && *voxel < row + range.end[0]; ++voxel) {
                const Point centre = {static_cast<double>(*voxel - row), 1.0 * y, 1.0 * z};
                if (is_near_triangle(centre, corners, normal)) mark(voxel - image.voxels.begin());
            }
        }
    }
}

/// What a set spans of some tetrahedra.
struct SpannedParts {
    std::vector<bool> is_whole;  ///< by tetrahedron
    std::vector<Patch> patches;  ///< of the others, each once
};

SpannedParts spanned_parts(const DataArray& set, int component,
                           std::span<const std::array<int, 4>> tetrahedra) {
    SpannedParts parts;
    for (std::array<int, 4> nodes : tetrahedra) {
        const auto outside = std::ranges::remove_if(
            nodes, [&](std::size_t node) { return set.values[node * set.components + component] != 1; });
        const std::size_t count = nodes.size() - outside.size();
        parts.is_whole.push_back(count == 4);
        if (count == 0 || count == 4) continue;
        Patch patch = {nodes[0], nodes[count / 2], nodes[count - 1]};
        std::ranges::sort(patch);
        if (count == 2) patch[1] = patch[2];
        parts.patches.push_back(patch);
    }
    std::ranges::sort(parts.patches);
    parts.patches.erase(std::ranges::unique(parts.patches).begin(), parts.patches.end());
    return parts;
}

}  // namespace

DataArray voxelise_set(const DataArray& set, const std::vector<Point>& points_mm,
                       std::span<const std::array<int, 4>> tetrahedra, const Raster& raster) {
    DataArray result = zeros_like(set, raster.owners.size());
    for (int component = 0; component < set.components; ++component) {
        const auto mark = [&](std::size_t voxel) {
            std::atomic_ref(result.values[voxel * set.components + component])
                .store(1, std::memory_order_relaxed);
        };
        const SpannedParts parts = spanned_parts(set, component, tetrahedra);
        for (std::size_t voxel = 0; voxel < raster.owners.size(); ++voxel) {
            if (parts.is_whole[raster.owners[voxel]]) mark(voxel);
        }
        parallel_ranges(std::ssize(parts.patches), 64, [&](std::int64_t begin, std::int64_t end) {
            for (const Patch& patch : std::span(parts.patches).subspan(begin, end - begin)) {
                const auto corner = [&](int at) { return in_voxels(raster.image, points_mm[patch[at]]); };
                mark_near(raster.image, {corner(0), corner(1), corner(2)}, mark);
            }
        });
    }
    return result;
}

}  // namespace tecido
