#include "geometry/crossings.hpp"

#include "base/host.hpp"
#include "geometry/outer_facets.hpp"

namespace tecido {

namespace {

constexpr int lines_at_once = 512;

Point point_along(const std::array<Point, 2>& line_mm, double share) {
    Point point_mm = line_mm[0];
    add_times(point_mm, share, difference(line_mm[1], line_mm[0]));
    return point_mm;
}

}  // namespace

std::vector<double> values_at_points(const Field& field, std::span<const Point> points_mm) {
    std::vector<double> values(points_mm.size());
    parallel_ranges(std::ssize(values), 8L * lines_at_once, [&](std::int64_t begin, std::int64_t end) {
        std::vector<Site> sites(end - begin);
        for (std::int64_t at = begin; at < end; ++at) sites[at - begin].position_mm = points_mm[at];
        std::ranges::copy(field.at(sites), values.begin() + begin);
    });
    return values;
}

std::vector<double> find_crossings(const Field& zones, std::span<const std::array<Point, 2>> lines_mm,
                                   int halvings) {
    std::vector<double> shares(lines_mm.size());
    parallel_ranges(std::ssize(shares), lines_at_once, [&](std::int64_t begin, std::int64_t end) {
        std::vector<Site> sites(end - begin);
        const auto zones_at = [&](double step) {
            for (std::int64_t at = begin; at < end; ++at)
                sites[at - begin].position_mm = point_along(lines_mm[at], shares[at] + step);
            return zones.at(sites);
        };
        const std::vector<double> first = zones_at(0);
        double step = 0.5;
        for (int halving = 0; halving < halvings; ++halving, step /= 2) {
            const std::vector<double> found = zones_at(step);
            for (std::size_t at = 0; at < found.size(); ++at)
                shares[begin + at] += found[at] == first[at] ? step : 0;
        }
        for (std::int64_t at = begin; at < end; ++at)
            shares[at] = shares[at] + 2 * step == 1 ? 1 : shares[at] + step;
    });
    return shares;
}

std::vector<WallPoint> find_walls(const Field& is_inside, std::span<const Facet> faces, double spacing_mm,
                                  int dimension) {
    constexpr int halvings = 22;
    std::vector<std::array<Point, 2>> lines_mm(faces.size());
    const auto lay = [&](std::size_t face, const Point& middle_mm, double half_mm) {
        lines_mm[face] = {middle_mm, middle_mm};
        add_times(lines_mm[face][0], -half_mm, faces[face].normal);
        add_times(lines_mm[face][1], half_mm, faces[face].normal);
    };
    for (std::size_t face = 0; face < faces.size(); ++face)
        lay(face, faces[face].site.position_mm, spacing_mm / 2);
    std::vector<WallPoint> walls(faces.size());
    for (std::size_t face = 0; const double share : find_crossings(is_inside, lines_mm, halvings)) {
        walls[face] = {point_along(lines_mm[face], share), share};
        ++face;
    }
    // The wall's slopes follow from where it crosses lines just beside each one.
    const double aside_mm = 1e-4 * spacing_mm;
    constexpr double steepest = 100;
    for (int turn = 1; turn < dimension; ++turn) {
        const auto axis_beside = [&](std::size_t face) {
            return (axis_across(faces[face]) + turn) % dimension;
        };
        for (std::size_t face = 0; face < faces.size(); ++face) {
            Point beside_mm = walls[face].position_mm;
            beside_mm[axis_beside(face)] += aside_mm;
            lay(face, beside_mm, steepest * aside_mm);
        }
        for (std::size_t face = 0; const double share : find_crossings(is_inside, lines_mm, halvings)) {
            walls[face].slopes[axis_beside(face)] = steepest * (2 * share - 1);
            ++face;
        }
    }
    return walls;
}

}  // namespace tecido
