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

std::vector<int> classify_elements(const CutMesh& mesh, const Function& logic,
                                   std::vector<std::vector<bool>>& classes) {
    return mesh.classify(
        std::ssize(mesh.elements), [&](std::int64_t at) { return mesh.nodes_of(mesh.elements[at]); }, logic,
        classes);
}

void cut_away_outside(CutMesh& mesh, const ShapeSurfaces& surfaces) {
    for (int surface = 0; surface < surfaces.outer_end; ++surface)
        mesh.add_levels(surfaces.surfaces[surface]);
    for (int surface = 0; surface < surfaces.outer_end; ++surface)
        mesh.cut_elements(surface, surfaces.inside, &surfaces.surfaces[surface]);
    std::vector<std::vector<bool>> is_inside;
    const std::vector<int> classes = classify_elements(mesh, surfaces.inside, is_inside);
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
}

/// The faces that no second element has.
void find_sides(CutMesh& mesh) {
    using Face = std::array<int, 3>;
    std::vector<Face> faces = gather_ranges<Face>(
        std::ssize(mesh.elements), [&](std::int64_t begin, std::int64_t end, auto& found) {
            for (const FittedMesh::Element& element : std::span(mesh.elements).subspan(begin, end - begin)) {
                for (int left_out = 0; left_out < mesh.corners(); ++left_out) {
                    Face face = {0, 0, std::numeric_limits<int>::max()};
                    int size = 0;
                    for (int corner = 0; corner < mesh.corners(); ++corner) {
                        if (corner != left_out && mesh.may_be_outer[element.nodes[corner]] != 0)
                            face.at(size++) = element.nodes[corner];
                    }
                    if (size == mesh.lattice.dimension) std::ranges::sort(found.emplace_back(face));
                }
            }
        });
    std::ranges::sort(faces);
    for (std::size_t at = 0; at < faces.size(); ++at) {
        if ((at == 0 || faces[at - 1] != faces[at]) && (at + 1 == faces.size() || faces[at + 1] != faces[at]))
            mesh.sides.push_back({faces[at]});
    }
}

/// Puts the elements in the order of their cells, and the nodes that they use in that order too.
void put_in_order(FittedMesh& mesh) {
    const auto by_cell = [](const FittedMesh::Element& a, const FittedMesh::Element& b) {
        return a.cell < b.cell;
    };
    // Each cut has added a run that is in order.
    for (auto end = std::ranges::is_sorted_until(mesh.elements, by_cell), middle = end;
         end != mesh.elements.end();) {
        const auto next = std::is_sorted_until(end, mesh.elements.end(), by_cell);
        std::inplace_merge(middle, end, next, by_cell);
        end = next;
        if (end == mesh.elements.end()) std::inplace_merge(mesh.elements.begin(), middle, end, by_cell);
    }
    std::vector<int> numbers(mesh.points_mm.size(), -1);
    std::vector<Point> used_mm;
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

std::span<const FittedMesh::Element> FittedMesh::elements_in(const LatticeIndex& cell) const {
    return std::ranges::equal_range(elements, lattice.number_of(cell), {}, &Element::cell);
}

const FittedMesh::Element* FittedMesh::locate(const Point& point_mm) const {
    const Element* best = nullptr;
    double least_gap_mm = 0.5 * lattice.step_mm[0];
    // Its own cell comes first, and then those around it.
    for (int near = 0; near < (lattice.dimension == 3 ? 27 : 9) && least_gap_mm > 1e-9 * lattice.step_mm[0];
         ++near) {
        LatticeIndex cell = {};
        for (int axis = 0, rest = near; axis < lattice.dimension; ++axis, rest /= 3) {
            const double place =
                std::floor((point_mm[axis] - lattice.origin_mm[axis]) / lattice.step_mm[axis]);
            cell[axis] =
                static_cast<int>(std::clamp(place + (rest + 1) % 3 - 1, 0.0, lattice.cells[axis] - 1.0));
        }
        for (const Element& element : elements_in(cell)) {
            if (least_gap_mm <= 1e-9 * lattice.step_mm[0]) break;
            std::array<double, 4> weights = shape_of(nodes_of(element)).weights_at(point_mm);
            double sum = 0;
            for (double& weight : weights) sum += weight = std::max(weight, 0.0);
            Point nearest_mm = {};
            for (int corner = 0; corner < corners(); ++corner)
                add_times(nearest_mm, weights[corner] / sum, points_mm[element.nodes[corner]]);
            nearest_mm[2] = lattice.dimension == 3 ? nearest_mm[2] : point_mm[2];
            if (const double gap_mm = length_of(difference(nearest_mm, point_mm)); gap_mm < least_gap_mm)
                std::tie(best, least_gap_mm) = std::pair(&element, gap_mm);
        }
    }
    return best;
}

FittedMesh fit_mesh(const FittedShape& shape) {
    const ShapeSurfaces surfaces(shape);
    CutMesh mesh(shape, surfaces, grade_lattice(shape, surfaces));
    cut_away_outside(mesh, surfaces);
    const auto count = static_cast<int>(surfaces.surfaces.size());
    for (int surface = surfaces.outer_end; surface < count; ++surface) {
        const Field& level = surfaces.surfaces[surface];
        mesh.add_levels(surface < surfaces.solid_end ? level : without_allowance(level, shape.lattice));
    }
    for (int surface = surfaces.outer_end; surface < surfaces.solid_end; ++surface)
        mesh.cut_elements(surface, surfaces.regions);
    for (int surface = 0; surface < count; ++surface) {
        if (uses_input(surfaces.boundaries, surface)) mesh.cut_boundary(surface);
    }
    for (auto element = mesh.elements.begin();
         const int zone : classify_elements(mesh, surfaces.regions, mesh.regions_of_zone))
        element++->zone = zone;
    find_sides(mesh);
    const std::vector<int> parts = mesh.classify(
        std::ssize(mesh.sides),
        [&](std::int64_t at) {
            return std::span<const int>(mesh.sides[at].nodes).first(shape.lattice.dimension);
        },
        surfaces.boundaries, mesh.boundaries_of_part,
        [&](int surface, const Point& centre_mm) { return surfaces.surfaces[surface].at(Site{centre_mm}); });
    for (std::size_t at = 0; at < parts.size(); ++at) mesh.sides[at].part = parts[at];
    mesh.levels = {};
    put_in_order(mesh);
    FittedMesh& result = mesh;
    return std::move(result);
}

}  // namespace tecido
