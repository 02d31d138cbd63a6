#include "geometry/interpolation/mesh_interpolant.hpp"

#include <cmath>
#include <memory>

#include "geometry/interpolation/box_tree.hpp"
#include "geometry/interpolation/element_point.hpp"
#include "geometry/mesh/tissue_mesh.hpp"

namespace tecido {

namespace {

/// The elements with a value at every corner, and a line of no length at each other node that has one.
std::vector<LooseElement> elements_with_values(const Mesh& mesh, std::span<const double> values) {
    std::vector<LooseElement> elements;
    elements.reserve(mesh.elements());
    std::vector<bool> is_covered(mesh.nodes());
    const auto has_value = [&](int node) { return std::isfinite(values[node]); };
    for (int element = 0; element < mesh.elements(); ++element) {
        if (!std::ranges::all_of(mesh.corners_of(element), has_value)) continue;
        elements.push_back(true_element(mesh, element));
        for (const int node : mesh.corners_of(element)) is_covered[node] = true;
    }
    for (int node = 0; node < mesh.nodes(); ++node) {
        if (has_value(node) && !is_covered[node]) elements.push_back({Shape::line, {node, node}});
    }
    return elements;
}

class MeshValues {
public:
    MeshValues(std::vector<Point> points, std::vector<double> values, std::vector<LooseElement> elements,
               double spacing_mm)
        : points_(std::move(points)),
          values_(std::move(values)),
          elements_(std::move(elements)),
          spacing_mm_(spacing_mm),
          has_solids_(std::ranges::any_of(elements_, is_solid)),
          tree_(static_cast<int>(elements_.size()), [this](int item) { return box_of(elements_[item]); }) {}

    [[nodiscard]] std::optional<double> at(const Point& point_mm) const {
        // Most points lie in a solid, which is far quicker to find than the closest face.
        if (const std::optional<double> value = has_solids_ ? in_solid(point_mm) : std::nullopt) return value;
        std::optional<double> value;
        double limit = std::pow(reach_in_spacings * spacing_mm_, 2);
        tree_.search(point_mm, limit, [&](int item) {
            if (squared_distance(box_of(elements_[item]), point_mm) > limit) return;
            const ElementPoint found = closest_point(elements_[item], {points_, values_}, point_mm);
            if (!(found.squared_distance <= limit)) return;
            value = found.value;
            limit = found.squared_distance <= touching() ? -1 : found.squared_distance;
        });
        return value;
    }

private:
    static bool is_solid(const LooseElement& element) { return dimension_of(element.shape) == 3; }

    /// A squared distance that is only rounding.
    [[nodiscard]] double touching() const { return 1e-20 * spacing_mm_ * spacing_mm_; }

    [[nodiscard]] BoxCorners box_of(const LooseElement& element) const {
        BoxCorners box = {points_[element.nodes[0]], points_[element.nodes[0]]};
        for (int corner = 1; corner < corner_count(element.shape); ++corner)
            enclose(box, points_[element.nodes[corner]]);
        return box;
    }

    [[nodiscard]] std::optional<double> in_solid(const Point& point_mm) const {
        std::optional<double> value;
        double limit = touching();
        tree_.search(point_mm, limit, [&](int item) {
            const LooseElement& element = elements_[item];
            if (!is_solid(element) || squared_distance(box_of(element), point_mm) > limit) return;
            const std::optional<ElementPoint> found = point_within(element, {points_, values_}, point_mm);
            if (!found || !(found->squared_distance <= limit)) return;
            value = found->value;
            limit = -1;
        });
        return value;
    }

    std::vector<Point> points_;
    std::vector<double> values_;
    std::vector<LooseElement> elements_;
    double spacing_mm_;
    bool has_solids_;
    BoxTree tree_;
};

}  // namespace

Interpolant interpolate_mesh(Mesh mesh, std::vector<double> values) {
    const BoxCorners bounds_mm = bounds_of(mesh.points);
    std::vector<LooseElement> elements = elements_with_values(mesh, values);
    if (elements.empty()) return {[](const Point&) { return std::nullopt; }, bounds_mm};
    const double spacing_mm = median_edge(mesh);
    const auto shared = std::make_shared<const MeshValues>(std::move(mesh.points), std::move(values),
                                                           std::move(elements), spacing_mm);
    return {[shared, bounds_mm](const Point& point_mm) { return shared->at(flattened(point_mm, bounds_mm)); },
            bounds_mm};
}

}  // namespace tecido
