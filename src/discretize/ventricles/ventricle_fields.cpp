#include "discretize/ventricles/ventricle_fields.hpp"

#include <algorithm>
#include <utility>

#include "base/host.hpp"

namespace tecido {

namespace {

constexpr std::array names = {"transmural", "right_ventricle", "fibre_x", "fibre_y",
                              "fibre_z",    "sheet_x",         "sheet_y", "sheet_z"};

std::array<float, names.size()> values_of(const Ventricles::Local& local) {
    std::array<float, names.size()> values = {static_cast<float>(local.transmural),
                                              static_cast<float>(local.right_ventricle)};
    for (int axis = 0; axis < 3; ++axis) {
        values[2 + axis] = static_cast<float>(local.fibre[axis]);
        values[5 + axis] = static_cast<float>(local.sheet[axis]);
    }
    return values;
}

/// Each node's distance from the nearest of some faces. Nodes pass their nearest point on to their
/// neighbours, which is many times quicker than a search from each.
std::vector<float> distances_from(const Wall& wall, const std::vector<std::span<const int>>& surfaces) {
    std::vector<float> distances_mm(wall.nodes(), std::numeric_limits<float>::infinity());
    std::vector<Point> nearest_mm(wall.nodes());
    std::vector<int> changed;
    std::vector<bool> is_listed(wall.nodes());
    const auto offer = [&](int node, const Point& point_mm) {
        const auto distance_mm =
            static_cast<float>(length_of(difference(wall.sites[node].position_mm, point_mm)));
        if (distance_mm >= distances_mm[node]) return;
        distances_mm[node] = distance_mm;
        nearest_mm[node] = point_mm;
        if (!is_listed[node]) changed.push_back(node);
        is_listed[node] = true;
    };
    for (const std::span<const int> faces : surfaces) {
        for (const int number : faces) {
            const WallFace& face = wall.faces[number];
            for (const int node : std::span(face.nodes).first(face.size))
                offer(node, wall.is_of_voxels ? face.centre_mm : wall.sites[node].position_mm);
        }
    }
    while (!changed.empty()) {
        std::ranges::sort(changed);
        for (const int node : std::exchange(changed, {})) {
            is_listed[node] = false;
            for (const auto& [other, coupling] : wall.couplings[node]) offer(other, nearest_mm[node]);
        }
    }
    return distances_mm;
}

}  // namespace

void VentricleFields::provide_names(FieldReader& fields) const {
    const auto provide = [&](const char* name, const Source& source, const std::optional<Unit>& unit = {}) {
        fields.provide(name, [source, unit] { return NamedData{source, unit}; });
    };
    const std::shared_ptr<const VentricleFields> self = shared_from_this();
    for (int which = 0; which < std::ssize(names); ++which)
        provide(names[which], [self, which](const Site& site) { return self->value_at(site, which); });
    provide("apicobasal", [self](const Site& site) { return self->solved().apicobasal(site.position_mm); });
    provide("endocardial_depth", [self](const Site& site) { return self->depth_at(site); }, parse_unit("mm"));
}

void VentricleFields::solve(Wall wall, const VentricleSurfaces& surfaces, const FibreRule& rule,
                            std::optional<Point> apex_mm) {
    const Ventricles& ventricles = ventricles_.emplace(wall, surfaces, rule, apex_mm);
    depths_mm_ = distances_from(wall, {surfaces.endocardium, surfaces.right_endocardium});
    node_of_site_ = std::move(wall.node_of_site);
    by_node_.resize(wall.nodes());
    by_element_.resize(mesh_ ? mesh_->mesh().elements() : 0);
    parallel_ranges(wall.nodes() + std::ssize(by_element_), 4096, [&](std::int64_t begin, std::int64_t end) {
        std::array<int, most_corners> room = {};
        for (std::int64_t at = begin; at < end; ++at) {
            if (const auto element = static_cast<int>(at - wall.nodes()); element >= 0) {
                by_element_[element] = values_of(ventricles.at(nodes_of({.element = element}, room)));
            } else {
                by_node_[at] = values_of(ventricles.at(std::array{static_cast<int>(at)}));
            }
        }
    });
    description_ = fmt::format("fibres   by rule in {}, from the apex at {} to the base at {}\n",
                               axes().rightwards ? "two ventricles" : "one ventricle",
                               format_point(axes().apex_mm), format_point(axes().base_mm));
}

const Ventricles& VentricleFields::solved() const {
    if (!ventricles_)
        throw InputError(place_,
                         "the geometry or a surface is given by a name that follows from them, such as "
                         "transmural. Use x, y, z, tags or data there.");
    return *ventricles_;
}

std::span<const int> VentricleFields::nodes_of(const Site& site, std::array<int, most_corners>& room) const {
    static_cast<void>(solved());
    if (site.element < 0) {
        room[0] = site.node < 0 ? -1 : node_of_site_[site.node];
        return std::span(room).first(room[0] < 0 ? 0 : 1);
    }
    const std::span<const int> corners = mesh_->mesh().corners_of(site.element);
    std::ranges::transform(corners, room.begin(), [&](int node) { return node_of_site_[node]; });
    return std::span(room).first(corners.size());
}

double VentricleFields::value_at(const Site& site, int which) const {
    std::array<int, most_corners> room = {};
    const std::span<const int> nodes = nodes_of(site, room);
    if (nodes.empty()) return std::numeric_limits<double>::quiet_NaN();
    return site.element < 0 ? by_node_[nodes[0]][which] : by_element_[site.element][which];
}

double VentricleFields::depth_at(const Site& site) const {
    std::array<int, most_corners> room = {};
    const std::span<const int> nodes = nodes_of(site, room);
    double sum_mm = 0;
    for (const int node : nodes) sum_mm += depths_mm_[node];
    return sum_mm / static_cast<double>(nodes.size());
}

}  // namespace tecido
