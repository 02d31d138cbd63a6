#include "discretize/ventricles/surfaces.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include "base/host.hpp"
#include "base/quantile.hpp"
#include "geometry/mesh/generated_meshes.hpp"
#include "geometry/nearest_points.hpp"

namespace tecido {

namespace {

/// The faces but for some, in the pieces that hang together, the largest first. Specks are left out.
std::vector<std::vector<int>> find_pieces(const Wall& wall, std::span<const int> cut) {
    std::vector<bool> is_seen(wall.faces.size());
    for (const int face : cut) is_seen[face] = true;
    std::unordered_multimap<std::int64_t, int> faces_at;
    double total_mm2 = 0;
    for (int face = 0; face < std::ssize(wall.faces); ++face) {
        total_mm2 += wall.faces[face].area_mm2;
        for (int corner = 0; corner < wall.faces[face].size && !is_seen[face]; ++corner)
            faces_at.emplace(wall.faces[face].corners[corner], face);
    }
    std::vector<std::vector<int>> pieces;
    for (int first = 0; first < std::ssize(wall.faces); ++first) {
        if (is_seen[first]) continue;
        is_seen[first] = true;
        std::vector<int> piece = {first};
        for (std::size_t next = 0; next < piece.size(); ++next) {
            const WallFace& face = wall.faces[piece[next]];
            for (const std::int64_t corner : std::span(face.corners).first(face.size)) {
                for (auto [at, end] = faces_at.equal_range(corner); at != end; ++at) {
                    if (!is_seen[at->second]) piece.push_back(at->second);
                    is_seen[at->second] = true;
                }
            }
        }
        std::ranges::sort(piece);
        if (area_of(wall, piece) > 0.02 * total_mm2) pieces.push_back(std::move(piece));
    }
    std::ranges::sort(pieces, std::greater(), [&](const auto& piece) { return area_of(wall, piece); });
    return pieces;
}

/// Of the thinner part of the wall behind an endocardium, since both ventricles share the septum.
double thickness_behind(const Wall& wall, std::span<const int> inner, std::span<const int> outer) {
    const std::vector<Point> known = centres_of(wall, outer);
    const Matching matching = match_points(known, centres_of(wall, inner));
    std::vector<double> distances_mm(inner.size());
    for (std::size_t at = 0; at < inner.size(); ++at)
        distances_mm[at] =
            length_of(difference(wall.faces[inner[at]].centre_mm, known[matching.nearest[at]]));
    return quantile(distances_mm, 0.25).value();
}

/// The faces that lie within a depth of the plane that touches the wall from some side.
std::vector<int> outermost_faces(const Wall& wall, const Vector& outwards, double depth_mm, int stride = 1) {
    double furthest_mm = -std::numeric_limits<double>::infinity();
    for (int face = 0; face < std::ssize(wall.faces); face += stride)
        furthest_mm = std::max(furthest_mm, dot(wall.faces[face].centre_mm, outwards));
    std::vector<int> found;
    for (int face = 0; face < std::ssize(wall.faces); face += stride) {
        if (dot(wall.faces[face].centre_mm, outwards) > furthest_mm - depth_mm) found.push_back(face);
    }
    return found;
}

using RatedSide = std::pair<double, Vector>;

/// Of those within 15 degrees of each other, only the best stays.
void keep_best_apart(std::vector<RatedSide>& sides, std::size_t most) {
    std::ranges::sort(sides, std::greater());
    std::vector<RatedSide> kept;
    for (const RatedSide& side : sides) {
        const auto is_near = [&](const RatedSide& other) { return dot(side.second, other.second) > 0.966; };
        if (kept.size() < most && std::ranges::none_of(kept, is_near)) kept.push_back(side);
    }
    sides = kept;
}

/// A few directions in which much surface lies at the very outside, the best first.
std::vector<Vector> flattest_sides(const Wall& wall, double depth_mm) {
    const int stride = static_cast<int>(wall.faces.size() / 8000) | 1;
    const std::vector<Point> directions = make_icosphere(4, 1).points;
    std::vector<RatedSide> found(directions.size());
    const auto area_at = [&](const Vector& outwards, double depth) {
        return area_of(wall, outermost_faces(wall, outwards, depth, stride));
    };
    parallel_ranges(std::ssize(directions), 1, [&](std::int64_t at, std::int64_t) {
        found[at] = {area_at(directions[at], 2 * depth_mm), directions[at]};
    });
    // The directions are 4 degrees apart, so the best of them are then tilted, by less and less.
    keep_best_apart(found, 64);
    parallel_ranges(std::ssize(found), 1, [&](std::int64_t at, std::int64_t) {
        auto& [area_mm2, outwards] = found[at];
        area_mm2 = area_at(outwards, depth_mm / 2);
        for (int trial = 0; trial < 180; ++trial) {
            Vector tilted = outwards;
            tilted[trial % 3] += (trial % 2 == 0 ? 0.04 : -0.04) * std::pow(0.98, trial);
            tilted = times(1 / length_of(tilted), tilted);
            found[at] = std::max(found[at], {area_at(tilted, depth_mm / 2), tilted});
        }
    });
    keep_best_apart(found, 4);
    std::vector<Vector> sides(found.size());
    std::ranges::transform(found, sides.begin(), &RatedSide::second);
    return sides;
}

}  // namespace

double area_of(const Wall& wall, std::span<const int> faces) {
    double area_mm2 = 0;
    for (const int face : faces) area_mm2 += wall.faces[face].area_mm2;
    return area_mm2;
}

std::vector<Point> centres_of(const Wall& wall, std::span<const int> faces) {
    std::vector<Point> centres_mm(faces.size());
    std::ranges::transform(faces, centres_mm.begin(), [&](int face) { return wall.faces[face].centre_mm; });
    return centres_mm;
}

Point centroid_of(const Wall& wall, std::span<const int> faces) {
    Point sum = {};
    for (const int face : faces) add_times(sum, wall.faces[face].area_mm2, wall.faces[face].centre_mm);
    return times(1 / area_of(wall, faces), sum);
}

std::optional<VentricleSurfaces> find_surfaces(const Wall& wall, std::vector<int> base) {
    std::vector<std::vector<int>> pieces = find_pieces(wall, base);
    if (pieces.size() < 2 || pieces.size() > 3) return std::nullopt;
    // A trabeculated endocardium can be the largest, but the epicardium goes around it.
    const auto extent = [&](const std::vector<int>& piece) {
        const auto [low, high] = bounds_of(centres_of(wall, piece));
        return length_of(difference(high, low));
    };
    std::ranges::sort(pieces, std::greater(), extent);
    if (pieces.size() == 3 &&
        thickness_behind(wall, pieces[1], pieces[0]) < thickness_behind(wall, pieces[2], pieces[0]))
        pieces[1].swap(pieces[2]);
    pieces.resize(3);
    return VentricleSurfaces{std::move(base), std::move(pieces[0]), std::move(pieces[1]),
                             std::move(pieces[2])};
}

std::optional<VentricleSurfaces> find_surfaces(const Wall& wall) {
    std::vector<int> all(wall.faces.size());
    std::iota(all.begin(), all.end(), 0);
    const auto [low, high] = bounds_of(centres_of(wall, all));
    const double size_mm = length_of(difference(high, low));
    const double step_mm = wall.is_of_voxels ? std::numbers::sqrt2 * wall.spacing_mm : 0;
    std::optional<VentricleSurfaces> best;
    for (const Vector& outwards : flattest_sides(wall, std::max(0.01 * size_mm, 2 * step_mm))) {
        // The shallowest cut that sets the most surfaces apart.
        for (const double share : {0.002, 0.008, 0.02, 0.05}) {
            std::optional<VentricleSurfaces> found =
                find_surfaces(wall, outermost_faces(wall, outwards, share * size_mm + step_mm));
            if (found && !found->right_endocardium.empty()) return found;
            if (!best) best = std::move(found);
        }
        if (best) break;
    }
    return best;
}

}  // namespace tecido
