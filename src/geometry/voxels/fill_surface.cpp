#include <set>

#include "base/host.hpp"
#include "base/log.hpp"
#include "geometry/nearest_points.hpp"
#include "geometry/tag_arrays.hpp"
#include "geometry/voxels/closed_surface.hpp"
#include "geometry/voxels/rasterise.hpp"

namespace tecido {

namespace {

/// Openings may have this share of the surface's area.
constexpr double most_open_share = 0.01;
/// A shell with more than this share of its volume in a larger one bounds a cavity of it.
constexpr double nested_share = 0.75;
constexpr std::size_t most_shells_at_a_point = 16;

/// Where a row of voxels passes through the surface.
struct RowCrossing {
    std::int64_t row;
    double along;  ///< in voxels
    int shell;
    bool is_cap;
};

/// The crossings of all rows along an axis, in order.
///
/// A row on an edge or a corner counts as lying just beyond it. Each edge is cut from its lower node, so its
/// triangles agree to the bit, and no row slips between them.
std::vector<RowCrossing> cross_rows(const ClosedSurface& surface, const VoxelImage& box, int axis) {
    const int across = (axis + 1) % 3;
    const int up = (axis + 2) % 3;
    const auto cut = [](const Point& from, const Point& to, int normal, double level) {
        Point point = from;
        add_times(point, (level - from[normal]) / (to[normal] - from[normal]), difference(to, from));
        return point;
    };
    const auto first_from = [&](double level, int normal) {
        return static_cast<int>(std::clamp(std::ceil(level), 0.0, 1.0 * box.size[normal]));
    };
    std::vector<RowCrossing> crossings;
    for (std::size_t number = 0; number < surface.triangles.size(); ++number) {
        const std::array<int, 3>& nodes = surface.triangles[number];
        const auto corner = [&](int at) { return in_voxels(box, surface.points_mm[nodes[at]]); };
        const std::array<Point, 3> corners = {corner(0), corner(1), corner(2)};
        const auto [low, high] = std::minmax({corners[0][up], corners[1][up], corners[2][up]});
        for (int plane = first_from(low, up); plane < first_from(high, up); ++plane) {
            std::array<Point, 2> ends = {};
            int found = 0;
            for (const auto& [from, to] : {std::pair{0, 1}, {1, 2}, {0, 2}}) {
                if ((corners[from][up] <= plane) != (corners[to][up] <= plane))
                    ends[found++ % 2] = cut(corners[from], corners[to], up, plane);
            }
            if (ends[0][across] > ends[1][across]) std::swap(ends[0], ends[1]);
            const int end = first_from(ends[1][across], across);
            for (int line = first_from(ends[0][across], across); line < end; ++line) {
                crossings.push_back({line + std::int64_t{box.size[across]} * plane,
                                     cut(ends[0], ends[1], across, line)[axis],
                                     surface.shell_of_node[nodes[0]], number >= surface.first_cap});
            }
        }
    }
    std::ranges::sort(crossings, {}, [](const RowCrossing& each) { return std::pair(each.row, each.along); });
    return crossings;
}

/// Refuses a surface whose caps are large. Those of the two sides of a crack lie together, and count as none.
void check_openings(const ClosedSurface& surface, const PointBounds& bounds_mm, const Place& place) {
    // A grid of its own keeps the verdict from depending on the spacing.
    constexpr int rows = 200;
    const double step_mm = std::ranges::max(difference(bounds_mm.high, bounds_mm.low)) / rows;
    const VoxelImage box = {bounds_mm.low, {rows, rows, rows}, step_mm};
    double faces = 0;
    double openings = 0;
    for (int axis = 0; axis < 3; ++axis) {
        RowCrossing last_cap = {.row = -1};
        for (const RowCrossing& crossing : cross_rows(surface, box, axis)) {
            faces += !crossing.is_cap;
            if (!crossing.is_cap) continue;
            const bool cancels = last_cap.row == crossing.row && crossing.along - last_cap.along < 2;
            openings += cancels ? -1 : 1;
            last_cap = cancels ? RowCrossing{.row = -1} : crossing;
        }
    }
    const double share = openings / std::max(faces, 1.0);
    const auto [x, y, z] = surface.on_widest_rim_mm;
    if (share > most_open_share) {
        throw InputError(place,
                         "only a solid or a closed surface can become voxels, and this surface is open or "
                         "has inner walls. Its openings have {:.2g}% of its area, and the longest rim passes "
                         "({:.4g}, {:.4g}, {:.4g}) mm. Close it, choose its outer faces with geometry.tags, "
                         "or remove geometry.spacing to simulate the surface itself.",
                         std::min(100 * share, 99.0), x, y, z);
    }
    warn(
        place,
        "the surface has cracks or small holes, which are closed to fill it. The longest rim passes ({:.4g}, "
        "{:.4g}, {:.4g}) mm.",
        x, y, z);
}

/// Calls `visit(from, to, shells)` for each stretch between two crossings that lies inside any shells.
template <class Visit>
void for_each_stretch(const std::vector<RowCrossing>& crossings, const Place& place, const Visit& visit) {
    std::vector<int> inside;
    for (std::size_t at = 0; at + 1 < crossings.size(); ++at) {
        if (std::erase(inside, crossings[at].shell) == 0) inside.push_back(crossings[at].shell);
        if (inside.size() > most_shells_at_a_point) {
            throw InputError(place,
                             "more than {} closed surfaces enclose one point. Keep those of the wall alone.",
                             most_shells_at_a_point);
        }
        if (crossings[at + 1].row != crossings[at].row) inside.clear();
        if (!inside.empty()) visit(crossings[at], crossings[at + 1], inside);
    }
}

/// The shells that lie within an odd number of others. The way in which their faces are turned plays no part.
std::set<int> find_cavities(const std::vector<RowCrossing>& crossings, const Place& place) {
    std::map<std::pair<int, int>, double> shared;
    for_each_stretch(crossings, place, [&](const auto& from, const auto& to, const std::vector<int>& shells) {
        for (const int one : shells) {
            for (const int other : shells) shared[{one, other}] += to.along - from.along;
        }
    });
    std::set<int> cavities;
    for (const auto& [shells, volume] : shared) {
        const double own = shared.at({shells.first, shells.first});
        if (own >= shared.at({shells.second, shells.second})) continue;
        const bool is_nested = volume > nested_share * own;
        if (is_nested && cavities.erase(shells.first) == 0) cavities.insert(shells.first);
        if (volume < 0.05 * own || volume > 0.95 * own) continue;
        warn(place, "two closed surfaces cross, with {:.0f}% of the smaller one inside the larger. It is {}.",
             100 * volume / own, is_nested ? "taken as a cavity" : "added to the tissue");
    }
    return cavities;
}

/// The voxels take the data of the nearest node or face, and the tags and sets of all faces beside them.
void carry_surface_data(const Mesh& mesh, VoxelImage& image) {
    std::vector<Point> centres_mm;
    for (std::size_t at = 0; mesh.node_data.size() + mesh.element_data.size() > 0 && at < image.voxels.size();
         ++at) {
        const Point index = indices_in_box(image, image.voxels[at]);
        add_times(centres_mm.emplace_back(image.origin_mm), image.spacing_mm,
                  {index[0] + 0.5, index[1] + 0.5, index[2] + 0.5});
    }
    const auto carry = [&](const std::vector<DataArray>& arrays, const std::vector<Point>& places_mm) {
        const std::vector<int> nearest = match_points(places_mm, centres_mm).nearest;
        for (const DataArray& array : arrays) image.data.push_back(pick_items(array, nearest));
    };
    if (!mesh.node_data.empty()) carry(mesh.node_data, mesh.points);
    for (std::size_t at = 0; at < mesh.node_data.size(); ++at) {
        const DataArray& set = mesh.node_data[at];
        if (set.kind != DataArray::Kind::set || set.components != 1) continue;
        std::ranges::fill(image.data[at].values, 0);
        mark_beside_faces(
            mesh, [&](int /*element*/, int node) { return set.values[node] == 1; }, image,
            image.data[at].values);
    }
    if (!mesh.element_data.empty()) {
        std::vector<Point> faces_mm(mesh.elements());
        for (int element = 0; element < mesh.elements(); ++element)
            faces_mm[element] = mesh.centre_of(element);
        carry(mesh.element_data, faces_mm);
        std::erase_if(image.data, [](const DataArray& array) { return tag_of_array(array).has_value(); });
    }
    for (const int tag : tags_present(mesh.tags, mesh.element_data)) {
        if (tag == 0) continue;
        const std::vector<bool> is_tagged = items_tagged(mesh.tags, mesh.element_data, {tag});
        mark_beside_faces(
            mesh, [&](int element, int /*node*/) -> bool { return is_tagged[element]; }, image,
            image.data.emplace_back(tag_array(tag, image.voxels.size())).values);
    }
    image.tag_names = mesh.tag_names;
}

}  // namespace

VoxelImage fill_surface(const Mesh& mesh_mm, double spacing_mm, const Place& spacing_place) {
    const ClosedSurface surface(mesh_mm, spacing_mm / 2);
    if (surface.triangles.empty()) {
        throw InputError(spacing_place,
                         "only a solid or a closed surface can become voxels, and this mesh has neither. Use "
                         "geometry.refine instead.");
    }
    PointBounds bounds_mm;
    double area_mm2 = 0;
    for (const auto& [a, b, c] : surface.triangles) {
        const std::vector<Point>& points = surface.points_mm;
        for (const int node : {a, b, c}) bounds_mm.include(points[node]);
        area_mm2 += length_of(cross(difference(points[b], points[a]), difference(points[c], points[a]))) / 2;
    }
    if (surface.has_caps()) check_openings(surface, bounds_mm, spacing_place);
    const double tag_bytes =
        8.0 * static_cast<double>(tags_present(mesh_mm.tags, mesh_mm.element_data).size());
    const VoxelBudget budget = {
        spacing_place, spacing_mm,
        bytes_per_item(mesh_mm.node_data) + bytes_per_item(mesh_mm.element_data) + tag_bytes};
    // A crossing takes less memory than a voxel.
    VoxelImage image = budget.empty_image(bounds_mm, area_mm2 / (spacing_mm * spacing_mm));
    const std::vector<RowCrossing> crossings = cross_rows(surface, image, 0);
    const std::set<int> cavities = find_cavities(crossings, spacing_place);

    std::vector<std::pair<std::int64_t, std::int64_t>> runs;
    double count = 0;
    for_each_stretch(
        crossings, spacing_place, [&](const auto& from, const auto& to, const std::vector<int>& shells) {
            const auto hollow =
                std::ranges::count_if(shells, [&](int shell) { return cavities.contains(shell); });
            if (2 * hollow >= std::ssize(shells)) return;
            const auto voxel = [&](double along) {
                return from.row * image.size[0] +
                       static_cast<int>(std::clamp(std::ceil(along), 0.0, 1.0 * image.size[0]));
            };
            runs.emplace_back(voxel(from.along), voxel(to.along));
            count += static_cast<double>(runs.back().second - runs.back().first);
        });
    if (count == 0) {
        throw InputError(spacing_place,
                         "at a spacing of {:.6g} mm, no voxel's centre lies inside the surface. Use a finer "
                         "spacing, or check the unit of the file's lengths.",
                         spacing_mm);
    }
    budget.require({1.0 * image.size[0], 1.0 * image.size[1], 1.0 * image.size[2]}, count);
    image.voxels.reserve(static_cast<std::size_t>(count));
    for (const auto& [first, end] : runs) {
        for (std::int64_t voxel = first; voxel < end; ++voxel) image.voxels.push_back(voxel);
    }
    image.tags.resize(image.voxels.size());
    crop_to_tissue(image);
    carry_surface_data(mesh_mm, image);
    return image;
}

}  // namespace tecido
