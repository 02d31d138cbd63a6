#include "discretize/ventricles/wall.hpp"

#include <fmt/format.h>

#include <bit>
#include "device/disk_cache.hpp"

#include "geometry/mesh/shape_faces.hpp"
#include "geometry/mesh/shape_functions.hpp"
#include "geometry/nearest_points.hpp"
#include "geometry/outer_facets.hpp"

namespace tecido {

namespace {

constexpr int any_segment_width = 8;

/// The number of a corner of the voxels, for the faces that look into one of the eight around it. Where the
/// wall hangs together only by an edge or a corner, its two sides get different numbers.
std::int64_t corner_number(const VoxelGrid& grid, const Wall& wall, const Voxel& corner,
                           unsigned looked_into) {
    const Voxel& size = grid.size();
    unsigned empty = 0;
    for (int at = 0; at < 8; ++at) {
        const std::int64_t number =
            grid.number_at({corner[0] - 1 + at % 2, corner[1] - 1 + at / 2 % 2, corner[2] - 1 + at / 4});
        if (number < 0 || wall.node_of_site[number] < 0) empty |= 1U << at;
    }
    unsigned space = 1U << looked_into;
    for (unsigned before = 0; before != space;) {
        before = space;
        space |= empty & ((space & 0x55U) << 1 | (space & 0xAAU) >> 1 | (space & 0x33U) << 2 |
                          (space & 0xCCU) >> 2 | space << 4 | space >> 4);
    }
    const std::int64_t number =
        corner[0] + (size[0] + std::int64_t{1}) * (corner[1] + (size[1] + std::int64_t{1}) * corner[2]);
    return 2 * number + (std::countr_zero(space) == std::countr_zero(empty) ? 0 : 1);
}

WallFace face_of(const VoxelGrid& grid, const Wall& wall, const Voxel& voxel, int side, int node) {
    const int axis = side / 2;
    WallFace face{4, {node, node, node, node}, {}, grid.centre_mm(voxel), {}, std::pow(grid.spacing_mm(), 2)};
    face.outwards[axis] = side % 2 == 0 ? -1 : 1;
    add_times(face.centre_mm, grid.spacing_mm() / 2, face.outwards);
    for (int corner = 0; corner < 4; ++corner) {
        Voxel at = voxel;
        at[axis] += side % 2;
        at[(axis + 1) % 3] += corner % 2;
        at[(axis + 2) % 3] += corner / 2;
        unsigned beyond = 0;
        for (int each = 0; each < 3; ++each)
            beyond |= (each == axis ? side % 2 : voxel[each] - at[each] + 1) << each;
        face.corners[corner] = corner_number(grid, wall, at, beyond);
    }
    return face;
}

WallFace face_of(const MeshNodes& nodes, const ElementSide& side) {
    const Mesh& mesh = nodes.tissue().mesh();
    const auto point = [&](int corner) { return mesh.points[side.nodes[corner]]; };
    WallFace face{side.size};
    for (int corner = 0; corner < side.size; ++corner) {
        face.corners[corner] = face.nodes[corner] = nodes.slots_of_nodes()[side.nodes[corner]];
        add_times(face.centre_mm, 1.0 / side.size, point(corner));
    }
    const Vector normal = cross(difference(point(2), point(0)), difference(point(side.size - 1), point(1)));
    face.area_mm2 = length_of(normal) / 2;
    face.outwards =
        times(std::copysign(0.5 / std::max(face.area_mm2, 1e-30),
                            dot(normal, difference(face.centre_mm, mesh.centre_of(side.element)))),
              normal);
    return face;
}

/// Gives each node the voxels beside it, and a face for each side that has none.
void join_voxels(const VoxelGrid& grid, Wall& wall) {
    const auto for_each_side = [&](int node, const auto& visit) {
        const std::int64_t number = wall.sites[node].node;
        const Voxel voxel = grid.voxel_at(number);
        std::int64_t stride = 1;
        for (int axis = 0; axis < 3; stride *= grid.size()[axis++]) {
            visit(voxel, 2 * axis, voxel[axis] > 0 ? wall.node_of_site[number - stride] : -1);
            visit(voxel, 2 * axis + 1,
                  voxel[axis] + 1 < grid.size()[axis] ? wall.node_of_site[number + stride] : -1);
        }
    };
    const auto count = static_cast<int>(wall.sites.size());
    std::vector<std::int64_t>& first = wall.neighbours.first;
    first.resize(count + std::size_t{1});
    for_each_row({0, count}, [&](int node) {
        for_each_side(node, [&](const Voxel&, int, int other) { first[node + 1] += other >= 0 ? 1 : 0; });
    });
    std::partial_sum(first.begin(), first.end(), first.begin());
    wall.neighbours.entries.resize(first.back());
    wall.faces.resize(std::int64_t{6} * count - first.back());
    for_each_row({0, count}, [&](int node) {
        std::int64_t entry = first[node];
        std::int64_t face = std::int64_t{6} * node - entry;
        for_each_side(node, [&](const Voxel& voxel, int side, int other) {
            if (other >= 0) {
                wall.neighbours.entries[entry++] = other;
            } else {
                wall.faces[face++] = face_of(grid, wall, voxel, side, node);
            }
        });
    });
}

void fill_tetrahedron(const std::array<Point, 4>& corners, double gap_mm, std::vector<Point>& points_mm) {
    const auto [low, high] = bounds_of(corners);
    const auto steps = static_cast<int>(std::ceil(length_of(difference(high, low)) / gap_mm));
    for (int first = 0; first <= steps && steps > 1; ++first) {
        for (int second = 0; first + second <= steps; ++second) {
            for (int third = 0; first + second + third <= steps; ++third) {
                Point& point = points_mm.emplace_back();
                for (auto corner = corners.begin();
                     const int share : {first, second, third, steps - first - second - third})
                    add_times(point, 1.0 * share / steps, *corner++);
            }
        }
    }
}

/// Tetrahedra from one corner to all faces cover an element.
void fill_element(const Mesh& mesh, int element, double gap_mm, std::vector<Point>& points_mm) {
    const auto point = [&](int corner) { return mesh.points[mesh.corners_of(element)[corner]]; };
    for (const std::vector<int>& ring : face_rings(mesh.shapes[element])) {
        for (std::size_t last = 2; last < ring.size() && std::ranges::count(ring, 0) == 0; ++last)
            fill_tetrahedron({point(0), point(ring[0]), point(ring[last - 1]), point(ring[last])}, gap_mm,
                             points_mm);
    }
}

void find_bounds(Wall& wall) {
    for (const WallFace& face : wall.faces) {
        wall.bounds_mm.include(face.centre_mm);
        if (wall.is_of_voxels) continue;
        for (const int node : std::span(face.nodes).first(face.size))
            wall.bounds_mm.include(wall.sites[node].position_mm);
    }
}

}  // namespace

WallGraph::WallGraph(const SparseMatrix& matrix)
    : neighbours{matrix.first, std::vector<int>(matrix.entries.size())}, couplings(matrix.entries.size()) {
    for (std::size_t at = 0; at < couplings.size(); ++at) {
        neighbours.entries[at] = matrix.entries[at].column;
        couplings[at] = static_cast<float>(matrix.entries[at].value);
    }
}

double Wall::lattice_spacing_mm() const {
    constexpr double cells_across = 115;
    const double wanted_mm = size_mm() / cells_across;
    return is_of_voxels ? spacing_mm * std::max(1.0, std::round(wanted_mm / spacing_mm)) : wanted_mm;
}

std::vector<int> Wall::select_faces(const Field& where) const {
    const SiteList corners(4 * static_cast<int>(faces.size()), [&](int at) {
        const WallFace& face = faces[at / 4];
        Site site = sites[face.nodes[at % 4 % face.size]];
        if (is_of_voxels) site.position_mm = face.centre_mm;
        return site;
    });
    std::vector<int> counts(faces.size());
    std::vector<int> selected;
    for (const int at : corners.select(where)) {
        if (++counts[at / 4] == 4) selected.push_back(at / 4);
    }
    return selected;
}

double Wall::area_of(std::span<const int> some_faces) const {
    double area_mm2 = 0;
    for (const int face : some_faces) area_mm2 += faces[face].area_mm2;
    return area_mm2;
}

std::vector<Point> Wall::centres_of(std::span<const int> some_faces) const {
    std::vector<Point> centres_mm(some_faces.size());
    std::ranges::transform(some_faces, centres_mm.begin(), [&](int face) { return faces[face].centre_mm; });
    return centres_mm;
}

Point Wall::centroid_of(std::span<const int> some_faces) const {
    Point sum = {};
    for (const int face : some_faces) add_times(sum, faces[face].area_mm2, faces[face].centre_mm);
    return times(1 / area_of(some_faces), sum);
}

Wall wall_of(VoxelShape shape, const std::optional<Field>& outside) {
    shape.scar = outside;
    const VoxelGrid grid(shape, any_segment_width);
    Wall wall;
    wall.spacing_mm = grid.spacing_mm();
    wall.is_of_voxels = true;
    wall.node_of_site.assign(static_cast<std::size_t>(shape.box_voxels()), -1);
    wall.sites.resize(grid.nodes());
    std::vector<int> first_of_batch(grid.batches() + 1);
    for (int segment = 0; segment < grid.numbering().segments(); ++segment)
        first_of_batch[1 + segment * any_segment_width / Sites::batch_slots] +=
            std::popcount(grid.members(segment));
    std::partial_sum(first_of_batch.begin(), first_of_batch.end(), first_of_batch.begin());
    grid.for_each_batch([&](const SiteBatch& batch) {
        for (int node = first_of_batch[batch.index]; const Site& site : batch.sites) {
            wall.sites[node] = site;
            wall.node_of_site[site.node] = node++;
        }
    });
    join_voxels(grid, wall);
    find_bounds(wall);
    return wall;
}

Wall wall_of(const TissueMesh& tissue, const std::optional<Field>& outside) {
    const Mesh& mesh = tissue.mesh();
    const Source is_no_solid = [&](const Site& site) { return dimension_of(mesh.shapes[site.element]) < 3; };
    const auto either = [](std::span<const Expr> holds) { return make(Op::logical_or, holds[0], holds[1]); };
    const MeshNodes nodes(
        tissue,
        Field::combine(std::array{Field::from_source(is_no_solid, {}), outside.value_or(0.0)}, either, {}),
        any_segment_width);
    const auto count = static_cast<int>(nodes.nodes());
    Wall wall;
    wall.spacing_mm = tissue.spacing_mm();
    wall.node_of_site = nodes.slots_of_nodes();
    if (count == 0) return wall;
    std::vector<Point> points_mm;
    points_mm.reserve(count);
    for (Slot slot = 0; slot < count; ++slot)
        points_mm.push_back(wall.sites.emplace_back(nodes.site(slot)).position_mm);
    static_cast<WallGraph&>(wall) =
        WallGraph(build_matrix(count, count, [&](int node, std::vector<SparseMatrix::Entry>& entries) {
            for (const int position : nodes.elements_at(node)) {
                const std::span<const int> corners = mesh.corners_of(nodes.elements()[position]);
                const ElementSamples samples(mesh, nodes.elements()[position]);
                const auto is_own = [&](std::size_t at) { return corners[at] == wall.sites[node].node; };
                for (std::size_t pair = 0; pair < corners.size() * corners.size(); ++pair) {
                    const std::size_t own = pair / corners.size();
                    const std::size_t other = pair % corners.size();
                    if (!is_own(own) || is_own(other)) continue;
                    double coupling = 0;
                    for (const ShapeSample& sample : samples.all())
                        coupling -= sample.weight * dot(sample.gradients[own], sample.gradients[other]);
                    entries.push_back({wall.node_of_site[corners[other]], coupling});
                }
            }
        }));
    for (const ElementSide& side : outer_sides(nodes)) wall.faces.push_back(face_of(nodes, side));
    find_bounds(wall);
    for (const int element : nodes.elements())
        fill_element(mesh, element, wall.lattice_spacing_mm(), wall.filling_mm);
    if (count == mesh.nodes()) return wall;
    const PointTree tree(points_mm);
    NearPoints near;
    for (int node = 0; node < mesh.nodes(); ++node) {
        if (wall.node_of_site[node] >= 0 || tissue.dimension_at(node) % 3 == 0) continue;
        tree.find(mesh.points[node], 1, near);
        wall.node_of_site[node] = static_cast<int>(near.points[0]);
    }
    return wall;
}

std::string identity_of(const Wall& wall) {
    const auto digest = [](const auto& values) { return digest_of(std::as_bytes(std::span(values))); };
    return fmt::format("{} {} {} {} {}{}{}{}", wall.is_of_voxels, wall.spacing_mm,
                       fmt::join(wall.bounds_mm.low, " "), fmt::join(wall.bounds_mm.high, " "),
                       digest(wall.neighbours.first), digest(wall.neighbours.entries), digest(wall.couplings),
                       digest(wall.node_of_site));
}

}  // namespace tecido
