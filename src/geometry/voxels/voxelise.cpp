#include <atomic>
#include <limits>
#include <span>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "geometry/data_array.hpp"
#include "geometry/mesh/shape_faces.hpp"
#include "geometry/voxels/rasterise.hpp"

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

/// A set of nodes as a set of voxels: those less than one spacing from a corner, edge, face or whole
/// tetrahedron whose nodes are all in it. So every voxel that shows a face to a surface is in its set.
///
/// The raster's pieces are the `tetrahedra`.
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

/// The solids of a mesh, cut into tetrahedra.
struct CutSolids {
    explicit CutSolids(const Mesh& mesh_mm) : mesh(mesh_mm) {
        for (int element = 0; element < mesh.elements(); ++element) cut(element);
    }

    /// Joins the lowest node to every face. A quadrilateral is cut from its own lowest node, so two
    /// neighbours agree on it even if it is warped.
    void cut(int element) {
        const std::span<const int> corners = mesh.corners_of(element);
        const int apex = std::ranges::min(corners);
        for (const std::vector<int>& ring : face_rings(mesh.shapes[element])) {
            const auto lowest =
                std::ranges::min_element(ring, {}, [&](int corner) { return corners[corner]; });
            const auto node = [&](std::size_t step) {
                return corners[ring[(lowest - ring.begin() + step) % ring.size()]];
            };
            if (node(0) == apex) continue;
            for (std::size_t step = 1; step + 1 < ring.size(); ++step) {
                tetrahedra.push_back({apex, node(0), node(step), node(step + 1)});
                elements.push_back(element);
            }
        }
    }

    [[nodiscard]] RasterPiece piece_mm(int number) const {
        const auto at = [&](int corner) { return mesh.points[tetrahedra[number][corner]]; };
        return {.corner = at(0),
                .edges = {difference(at(1), at(0)), difference(at(2), at(0)), difference(at(3), at(0))},
                .is_tetrahedron = true,
                .tag = mesh.tags[elements[number]]};
    }

    const Mesh& mesh;
    std::vector<std::array<int, 4>> tetrahedra;
    std::vector<int> elements;  ///< by tetrahedron
};

/// Lines and surfaces on the solids only name parts of them, but any others are tissue that is lost.
void warn_of_free_elements(const Mesh& mesh) {
    std::vector<bool> is_on_solid(mesh.nodes());
    for (int element = 0; element < mesh.elements(); ++element) {
        if (dimension_of(mesh.shapes[element]) < 3) continue;
        for (const int node : mesh.corners_of(element)) is_on_solid[node] = true;
    }
    int count = 0;
    for (int element = 0; element < mesh.elements(); ++element) {
        if (!std::ranges::all_of(mesh.corners_of(element), [&](int node) { return is_on_solid[node]; }))
            ++count;
    }
    if (count == 0) return;
    warn(fmt::format("the voxels leave out the lines and surface elements that lie on no solid ({} in all).",
                     format_count(count)));
}

/// The weights of a tetrahedron's corners at a point that is inside it, but for rounding.
std::array<double, 4> corner_weights(const std::array<Vector, 3>& gradients, const Vector& from_corner) {
    std::array<double, 4> weights = {1};
    for (int edge = 0; edge < 3; ++edge) {
        weights[edge + 1] = std::max(dot(gradients[edge], from_corner), 0.0);
        weights[0] -= weights[edge + 1];
    }
    weights[0] = std::max(weights[0], 0.0);
    return weights;
}

/// Fills the first arrays of the image from the node arrays that are no sets.
void interpolate(const CutSolids& solids, Raster& raster) {
    const std::vector<DataArray>& sources = solids.mesh.node_data;
    VoxelImage& image = raster.image;
    parallel_ranges(std::ssize(image.voxels), 4096, [&](std::int64_t begin, std::int64_t end) {
        RasterPiece piece;
        std::array<Vector, 3> gradients = {};
        for (std::int64_t voxel = begin; voxel < end; ++voxel) {
            const int owner = raster.owners[voxel];
            if (voxel == begin || owner != raster.owners[voxel - 1]) {
                piece = solids.piece_mm(owner).in_voxels_of(image);
                gradients = piece.gradients();
            }
            const Point centre = indices_in_box(image, image.voxels[voxel]);
            const std::array<double, 4> weights = corner_weights(gradients, difference(centre, piece.corner));
            for (std::size_t array = 0; array < sources.size(); ++array) {
                if (sources[array].kind == DataArray::Kind::set) continue;
                blend_items(sources[array], solids.tetrahedra[owner], weights, image.data[array], voxel);
            }
        }
    });
}

}  // namespace

void mark_beside_faces(const Mesh& mesh_mm, const std::function<bool(int element, int node)>& is_chosen,
                       const VoxelImage& image, std::vector<double>& marks) {
    std::vector<Point> corners;
    for (int element = 0; element < mesh_mm.elements(); ++element) {
        corners.clear();
        for (const int node : mesh_mm.corners_of(element)) {
            if (is_chosen(element, node)) corners.push_back(in_voxels(image, mesh_mm.points[node]));
        }
        while (!corners.empty() && corners.size() < 3) corners.push_back(corners.back());
        for (std::size_t last = 2; last < corners.size(); ++last)
            mark_near(image, {corners[0], corners[last - 1], corners[last]},
                      [&](std::size_t voxel) { marks[voxel] = 1; });
    }
}

VoxelImage voxelise_mesh(const Mesh& mesh_mm, double spacing_mm, const Place& spacing_place) {
    const CutSolids solids(mesh_mm);
    if (solids.tetrahedra.empty()) {
        throw InputError(spacing_place,
                         "only solid elements can be turned into voxels, and the mesh has none. "
                         "Leave the spacing out to use the mesh as it is.");
    }
    if (solids.tetrahedra.size() > std::numeric_limits<int>::max()) {
        throw InputError(spacing_place,
                         "the mesh has too many elements to turn into voxels. Use a coarser one.");
    }
    const double data_bytes = bytes_per_item(mesh_mm.node_data) + bytes_per_item(mesh_mm.element_data);
    Raster raster = rasterise(static_cast<int>(solids.tetrahedra.size()),
                              [&](int number) { return solids.piece_mm(number); },
                              {spacing_place, spacing_mm, data_bytes});
    warn_of_free_elements(mesh_mm);

    for (const DataArray& array : mesh_mm.node_data) {
        raster.image.data.push_back(array.kind == DataArray::Kind::set
                                        ? voxelise_set(array, mesh_mm.points, solids.tetrahedra, raster)
                                        : zeros_like(array, raster.owners.size()));
    }
    if (!mesh_mm.node_data.empty()) interpolate(solids, raster);
    std::vector<int> elements = std::move(raster.owners);
    for (int& owner : elements) owner = solids.elements[owner];
    for (const DataArray& array : mesh_mm.element_data)
        raster.image.data.push_back(pick_items(array, elements));
    raster.image.tag_names = mesh_mm.tag_names;
    return std::move(raster.image);
}

}  // namespace tecido
