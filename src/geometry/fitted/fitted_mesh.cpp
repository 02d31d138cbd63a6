#include "geometry/fitted/fitted_mesh.hpp"

#include "geometry/fitted/cut_mesh.hpp"

namespace tecido {

namespace {

/// A plane this close to a side of the box, in cells, is only there to allow for rounding.
constexpr double rounding_allowance = 0.25;

/// Such a plane moved on to that side, and any other surface as it is.
Field without_allowance(const Field& surface, const CellLattice& lattice) {
    const std::vector<int> inputs = inputs_of(surface.function().graph, surface.function().outputs[0]);
    if (inputs.size() != 1 || inputs[0] >= lattice.dimension) return surface;
    const std::array<Point, 2> bounds_mm = lattice.bounds_mm();
    for (int side = 0; side < 2; ++side) {
        Point within_mm = bounds_mm.at(side);
        within_mm[inputs[0]] += (1 - 2 * side) * rounding_allowance * lattice.step_mm[inputs[0]];
        const double level = surface.at(bounds_mm.at(side));
        if (!(level * surface.at(within_mm) < 0)) continue;
        // It is exactly 0 on the side, whatever the rounding.
        Function distance;
        distance.outputs = {(distance.graph.input(inputs[0]) + -bounds_mm.at(side)[inputs[0]]).id};
        return Field(distance, surface.place()).scaled((level < 0) == (side == 0) ? 1 : -1);
    }
    return surface;
}

LargeVector<int> classify_elements(const CutMesh& mesh, const Function& logic,
                                   std::vector<std::vector<bool>>& classes) {
    return mesh.classify(
        std::ssize(mesh.elements), [&](std::int64_t at) { return mesh.nodes_of(mesh.elements[at]); }, logic,
        classes);
}

CutMesh fill_lattice(const Grading& grading, const ShapeSurfaces& surfaces) {
    CutMesh mesh(surfaces, grading);
    for (int surface = 0; surface < surfaces.outer_end; ++surface)
        mesh.add_levels(surfaces.surfaces[surface]);
    for (int surface = 0; surface < surfaces.outer_end; ++surface)
        mesh.cut_elements(surface, surfaces.inside, &surfaces.surfaces[surface]);
    std::vector<std::vector<bool>> is_inside;
    const LargeVector<int> classes = classify_elements(mesh, surfaces.inside, is_inside);
    mesh.may_be_outer.resize(mesh.points_mm.size());
    std::size_t kept = 0;
    for (std::size_t at = 0; at < classes.size(); ++at) {
        if (is_inside[classes[at]][0]) mesh.elements[kept++] = mesh.elements[at];
    }
    mesh.elements.resize(kept);
    const std::array<Point, 2> bounds_mm = mesh.lattice.bounds_mm();
    for (std::size_t node = 0; node < mesh.points_mm.size(); ++node) {
        bool is_outer =
            std::ranges::any_of(mesh.levels, [&](const auto& levels) { return levels[node] == 0; });
        for (int axis = 0; axis < mesh.lattice.dimension; ++axis) {
            const double place_mm = mesh.points_mm[node][axis];
            is_outer = is_outer || place_mm == bounds_mm[0][axis] || place_mm == bounds_mm[1][axis];
        }
        mesh.may_be_outer[node] = static_cast<char>(is_outer);
    }
    return mesh;
}

/// The faces that no second element has.
void find_sides(CutMesh& mesh) {
    struct Face {
        std::array<int, 3> nodes = {0, 0, std::numeric_limits<int>::max()};
        int behind = 0;
    };
    LargeVector<Face> faces = gather_ranges<Face>(
        std::ssize(mesh.elements), [&](std::int64_t begin, std::int64_t end, auto& found) {
            for (const FittedMesh::Element& element : std::span(mesh.elements).subspan(begin, end - begin)) {
                for (int left_out = 0; left_out < mesh.corners(); ++left_out) {
                    Face face{.behind = element.nodes[left_out]};
                    int size = 0;
                    for (int corner = 0; corner < mesh.corners(); ++corner) {
                        if (corner != left_out && mesh.may_be_outer[element.nodes[corner]] != 0)
                            face.nodes.at(size++) = element.nodes[corner];
                    }
                    if (size == mesh.lattice.dimension) std::ranges::sort(found.emplace_back(face).nodes);
                }
            }
        });
    std::ranges::sort(faces, {}, &Face::nodes);
    mesh.sides.clear();
    for (std::size_t at = 0; at < faces.size(); ++at) {
        const auto& [nodes, behind] = faces[at];
        if ((at > 0 && faces[at - 1].nodes == nodes) ||
            (at + 1 < faces.size() && faces[at + 1].nodes == nodes))
            continue;
        const std::array element = {behind, nodes[0], nodes[1], nodes[2]};
        const Vector inwards = mesh.shape_of(std::span(element).first(mesh.corners())).gradients[0];
        std::ranges::transform(inwards, mesh.sides.emplace_back(FittedMesh::Side{nodes}).outwards.begin(),
                               [&](double part) { return static_cast<float>(-part / length_of(inwards)); });
    }
}

void find_parts(CutMesh& mesh, const ShapeSurfaces& surfaces) {
    find_sides(mesh);
    const LargeVector<int> parts = mesh.classify(
        std::ssize(mesh.sides),
        [&](std::int64_t at) {
            return std::span<const int>(mesh.sides[at].nodes).first(mesh.lattice.dimension);
        },
        surfaces.boundaries, mesh.boundaries_of_part,
        [&](int surface, const Point& centre_mm) { return surfaces.surfaces[surface].at(Site{centre_mm}); });
    for (std::size_t at = 0; at < parts.size(); ++at) mesh.sides[at].part = parts[at];
}

CutMesh fill_points(const FittedShape& shape) {
    CutMesh mesh(*shape.points, shape.lattice);
    mesh.may_be_outer.assign(mesh.points_mm.size(), 1);
    find_sides(mesh);
    std::ranges::fill(mesh.may_be_outer, 0);
    for (const FittedMesh::Side& side : mesh.sides) {
        for (const int node : std::span(side.nodes).first(shape.lattice.dimension))
            mesh.may_be_outer[node] = 1;
    }
    return mesh;
}

/// Each cut has added a run of elements that is in order. Threads merge the runs, each for some cells.
void sort_by_cell(FittedMesh& mesh) {
    using Element = FittedMesh::Element;
    std::vector<std::span<const Element>> runs;
    for (auto begin = mesh.elements.cbegin(); begin != mesh.elements.cend();) {
        const auto end = std::ranges::is_sorted_until(begin, mesh.elements.cend(), {}, &Element::cell);
        runs.emplace_back(std::exchange(begin, end), end);
    }
    LargeVector<Element> sorted(mesh.elements.size());
    mesh.first_of_cell.assign(mesh.lattice.cell_count() + 1, static_cast<int>(sorted.size()));
    parallel_ranges(mesh.lattice.cell_count(), 1 << 12, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::span<const Element>> rests = runs;
        int next = 0;
        for (std::span<const Element>& rest : rests) {
            const auto before = std::ranges::lower_bound(rest, begin, {}, &Element::cell) - rest.begin();
            next += static_cast<int>(before);
            rest = rest.subspan(before);
        }
        for (std::int64_t cell = begin; cell < end; ++cell) {
            mesh.first_of_cell[cell] = next;
            for (std::span<const Element>& rest : rests) {
                for (; !rest.empty() && rest[0].cell == cell; rest = rest.subspan(1))
                    sorted[next++] = rest[0];
            }
        }
    });
    mesh.elements = std::move(sorted);
}

/// Numbers the nodes in the order in which the elements use them, after those that stay.
void renumber_nodes(FittedMesh& mesh, int staying) {
    std::vector<int> numbers(mesh.points_mm.size(), -1);
    std::iota(numbers.begin(), numbers.begin() + staying, 0);
    std::vector<Point> used_mm(mesh.points_mm.begin(), mesh.points_mm.begin() + staying);
    used_mm.reserve(mesh.points_mm.size());
    for (FittedMesh::Element& element : mesh.elements) {
        for (int& node : std::span(element.nodes).first(mesh.corners())) {
            if (numbers[node] < 0) {
                numbers[node] = static_cast<int>(used_mm.size());
                used_mm.push_back(mesh.points_mm[node]);
            }
            node = numbers[node];
        }
    }
    for (FittedMesh::Side& side : mesh.sides) {
        for (int& node : std::span(side.nodes).first(mesh.lattice.dimension)) node = numbers[node];
    }
    mesh.points_mm = std::move(used_mm);
}

/// It needs no division, and most elements fail early.
bool tetrahedron_holds(std::span<const Point> points_mm, const std::array<int, 4>& nodes,
                       const Point& point_mm) {
    const auto way = [&](int corner) { return difference(points_mm[nodes[corner]], point_mm); };
    const Vector a = way(0);
    const Vector b = way(1);
    const Vector c = way(2);
    const Vector d = way(3);
    const Vector ab = cross(a, b);
    if (dot(ab, c) * dot(ab, d) > 0) return false;
    const Vector cd = cross(c, d);
    const std::array volumes = {-dot(ab, c), dot(ab, d), dot(cd, b), -dot(cd, a)};
    const double whole = volumes[0] + volumes[1] + volumes[2] + volumes[3];
    return std::ranges::all_of(volumes, [&](double part) { return part * whole > -1e-9 * whole * whole; });
}

}  // namespace

ShapeSurfaces::ShapeSurfaces(const FittedShape& shape) : SurfaceSet(shape.lattice.bounds_mm()) {
    const auto add_all = [&](std::span<const Field> conditions) {
        std::vector<NodeId> roots(conditions.size());
        std::ranges::transform(conditions, roots.begin(),
                               [&](const Field& condition) { return add(condition); });
        return extract(logic, roots);
    };
    inside = add_all({&shape.is_inside, 1});
    outer_end = static_cast<int>(surfaces.size());
    regions = add_all(shape.regions);
    solid_end = static_cast<int>(surfaces.size());
    boundaries = add_all(shape.boundaries);
}

Point FittedMesh::centre_mm(std::span<const int> nodes) const {
    Point centre = {};
    for (const int node : nodes) add_times(centre, 1 / static_cast<double>(nodes.size()), points_mm[node]);
    return centre;
}

std::array<double, 4> FittedMesh::weights_in(const Element& element, const Point& point_mm) const {
    std::array<double, 4> weights = shape_of(nodes_of(element)).weights_at(point_mm);
    double sum = 0;
    for (double& weight : weights) sum += weight = std::max(weight, 0.0);
    for (double& weight : weights) weight /= sum;
    return weights;
}

const FittedMesh::Element* FittedMesh::locate(const Point& point_mm) const {
    const auto elements_in = [&](const LatticeIndex& cell) {
        const int* first = &first_of_cell[lattice.number_of(cell)];
        return std::span(elements.data() + first[0], elements.data() + first[1]);
    };
    const LatticeIndex own = lattice.cell_near(point_mm);
    for (const Element& element : elements_in(own)) {
        if (lattice.dimension == 3 && tetrahedron_holds(points_mm, element.nodes, point_mm)) return &element;
    }
    const Element* best = nullptr;
    double least_gap_mm = 0.5 * spacing_mm;
    // Its own cell comes first, and then those around it.
    for (int near = 0; near < (lattice.dimension == 3 ? 27 : 9); ++near) {
        LatticeIndex cell = own;
        for (int axis = 0, rest = near; axis < lattice.dimension; ++axis, rest /= 3)
            cell[axis] = std::clamp(cell[axis] + (rest + 1) % 3 - 1, 0, lattice.cells[axis] - 1);
        for (const Element& element : elements_in(cell)) {
            const std::array<double, 4> weights = weights_in(element, point_mm);
            Point nearest_mm = {0, 0, lattice.dimension == 3 ? 0 : point_mm[2] - lattice.origin_mm[2]};
            for (int corner = 0; corner < corners(); ++corner)
                add_times(nearest_mm, weights[corner], points_mm[element.nodes[corner]]);
            const double gap_mm = length_of(difference(nearest_mm, point_mm));
            if (gap_mm < 1e-9 * spacing_mm) return &element;
            if (gap_mm < least_gap_mm) std::tie(best, least_gap_mm) = std::pair(&element, gap_mm);
        }
    }
    return best;
}

MeshFitter::MeshFitter(FittedShape shape)
    : shape_(std::move(shape)),
      surfaces_(shape_),
      grading_(shape_.points == nullptr ? grade_lattice(shape_, surfaces_) : Grading()),
      most_graded_nodes_(grading_.nodes.size() + 400'000) {}

bool MeshFitter::refine(const FittedMesh& last, std::span<const float> errors, double factor) {
    return shape_.points == nullptr && grade_by_errors(grading_, last, errors, factor, most_graded_nodes_);
}

FittedMesh MeshFitter::fit() const {
    CutMesh mesh = shape_.points == nullptr ? fill_lattice(grading_, surfaces_) : fill_points(shape_);
    const auto count = static_cast<int>(surfaces_.surfaces.size());
    for (int surface = surfaces_.outer_end; surface < count; ++surface) {
        const Field& level = surfaces_.surfaces[surface];
        mesh.add_levels(surface < surfaces_.solid_end ? level : without_allowance(level, shape_.lattice));
    }
    for (int surface = surfaces_.outer_end; surface < surfaces_.solid_end; ++surface)
        mesh.cut_elements(surface, surfaces_.regions);
    for (int surface = 0; surface < count; ++surface) {
        if (uses_input(surfaces_.boundaries, surface)) mesh.cut_boundary(surface);
    }
    find_parts(mesh, surfaces_);
    const std::size_t most_nodes = mesh.points_mm.size() + 100'000;
    for (int round = 0; shape_.points != nullptr && round < 4; ++round) {
        const std::vector<int> singular = find_singular_nodes(mesh);
        if (singular.empty() || mesh.points_mm.size() + 100 * singular.size() > most_nodes) break;
        mesh.refine_around(singular);
        find_parts(mesh, surfaces_);
    }
    for (auto element = mesh.elements.begin();
         const int zone : classify_elements(mesh, surfaces_.regions, mesh.regions_of_zone))
        element++->zone = zone;
    mesh.levels = {};
    sort_by_cell(mesh);
    renumber_nodes(mesh, shape_.points == nullptr ? 0 : static_cast<int>(shape_.points->points_mm.size()));
    FittedMesh& result = mesh;
    return std::move(result);
}

}  // namespace tecido
