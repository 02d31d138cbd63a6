#include "geometry/voxels/voxelise.hpp"

#include <limits>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "geometry/data_transfer.hpp"
#include "geometry/mesh/shape_faces.hpp"
#include "geometry/voxels/rasterise.hpp"
#include "geometry/voxels/voxel_sets.hpp"

namespace tecido {

namespace {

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
    return std::move(raster.image);
}

}  // namespace tecido
