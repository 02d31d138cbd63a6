#include "geometry/cloud/triangulation.hpp"

#include <libqhull_r/libqhull_r.h>

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "geometry/simplex.hpp"

namespace tecido {

namespace {

using SimplexNodes = std::array<int, 4>;

/// The corners of a lattice's cell lie on one sphere. After a shear they do not, and no simplex is flat.
constexpr double untying_shear = 0.02;
/// Of the cube on its longest edge.
constexpr double least_simplex_size = 1e-9;

std::vector<SimplexNodes> delaunay_simplices(const PointCloud& cloud) {
    const int dimension = cloud.dimension;
    const auto count = static_cast<int>(cloud.points_mm.size());
    const auto [low_mm, high_mm] = bounds_of(cloud.points_mm);
    const double extent_mm = length_of(difference(high_mm, low_mm));
    std::vector<double> coordinates;
    for (const Point& point_mm : cloud.points_mm) {
        const Vector own = times(1 / extent_mm, difference(point_mm, low_mm));
        for (int axis = 0; axis < dimension; ++axis)
            coordinates.push_back(own[axis] - untying_shear * (own[0] + own[1] + own[2]));
    }
    // Within a far simplex, flat sides are not on the hull, where they would be slow.
    for (int corner = 0; corner <= dimension; ++corner) {
        for (int axis = 0; axis < dimension; ++axis) coordinates.push_back(axis == corner ? 12 : -3);
    }
    const auto release = [](qhT* hull) {
        int left = 0;
        qh_freeqhull(hull, False);
        qh_memfreeshort(hull, &left, &left);
    };
    qhT state;
    qh_zero(&state, stderr);
    const std::unique_ptr<qhT, decltype(release)> hull(&state, release);
    std::string options = "qhull d Qt Qbb Q12 Pp";
    if (qh_new_qhull(&state, dimension, count + dimension + 1, coordinates.data(), False, options.data(),
                     nullptr, stderr) != 0)
        throw InputError({.key = "geometry.file"}, "the points cannot be joined. Give them as a mesh.");
    std::vector<SimplexNodes> simplices;
    for (const facetT* facet = state.facet_list; facet->next != nullptr; facet = facet->next) {
        SimplexNodes simplex = {};
        for (int corner = 0; corner <= dimension; ++corner)
            simplex.at(corner) = qh_pointid(&state, SETelemt_(facet->vertices, corner, vertexT)->point);
        if (facet->upperdelaunay == 0 && std::ranges::max(simplex) < count) simplices.push_back(simplex);
    }
    return simplices;
}

/// The mean cosine between its corners' normals and their ways to its centre, or 1 if it is flat. Two corners
/// must have a normal, since one alone may be at an inner corner, and an inner point makes it less.
double outwardness(const PointCloud& cloud, std::span<const int> nodes) {
    std::array<Point, 4> corners_mm{};
    Point centre_mm = {};
    for (std::size_t at = 0; at < nodes.size(); ++at) {
        corners_mm.at(at) = cloud.points_mm[nodes[at]];
        add_times(centre_mm, 1.0 / (cloud.dimension + 1), corners_mm.at(at));
    }
    double reach_mm = 0;
    double sum = 0;
    int normals = 0;
    for (const int node : nodes) {
        const Vector way_mm = difference(centre_mm, cloud.points_mm[node]);
        reach_mm = std::max(reach_mm, length_of(way_mm));
        sum += dot(cloud.normals[node], way_mm) / length_of(way_mm);
        normals += cloud.normals[node] == Vector{} ? 0 : 1;
    }
    const double size = SimplexShape(std::span(corners_mm).first(nodes.size())).size;
    if (!(size > least_simplex_size * std::pow(2 * reach_mm, cloud.dimension))) return 1;
    return normals < 2 ? -1 : sum / normals - (normals > cloud.dimension ? 0 : 0.25);
}

}  // namespace

std::vector<SimplexNodes> join_points(const PointCloud& cloud) {
    if (!cloud.simplices.empty()) return cloud.simplices;
    std::vector<SimplexNodes> simplices;
    std::multimap<double, SimplexNodes> outside;
    std::vector<bool> is_joined(cloud.points_mm.size());
    const auto nodes_of = [&](const SimplexNodes& simplex) {
        return std::span(simplex).first(cloud.dimension + 1);
    };
    const auto keep = [&](const SimplexNodes& simplex) {
        for (const int node : nodes_of(simplices.emplace_back(simplex))) is_joined[node] = true;
    };
    for (const SimplexNodes& simplex : delaunay_simplices(cloud)) {
        if (const double cosine = outwardness(cloud, nodes_of(simplex)); cosine < -0.01) {
            keep(simplex);
        } else if (cosine < 1) {
            outside.emplace(cosine, simplex);
        }
    }
    for (const auto& [cosine, simplex] : outside) {
        if (std::ranges::any_of(nodes_of(simplex), [&](int node) { return !is_joined[node]; })) keep(simplex);
    }
    if (const auto alone = std::find(is_joined.begin(), is_joined.end(), false); alone != is_joined.end())
        throw InputError(
            {.key = "geometry.file"},
            "the point {} cannot be joined to the others. Remove it, or give the points as a mesh.",
            format_point(cloud.points_mm[alone - is_joined.begin()]));
    return simplices;
}

}  // namespace tecido
