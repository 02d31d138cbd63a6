#pragma once

// MLPG5: each node's row balances the flux through a small ball around it. On a boundary or an interface the
// ball is cut in half by the tangent plane.

#include "discretize/meshless/kernels/bookkeeping.hpp"
#include "discretize/meshless/kernels/shape_functions.hpp"

namespace tecido::kernel {

/// With a radius, in spacings, at which the disc and the ball are about a node's own face and volume.
struct Ball {
    double radius, disc, volume;
};
TECIDO_INLINE Ball ball_in(int dimension) {
    constexpr double pi = 3.14159265358979323846;
    const double radius = dimension == 2 ? 0.6 : 0.65;
    return dimension == 2 ? Ball{radius, 2 * radius, pi * radius * radius}
                          : Ball{radius, pi * radius * radius, 4 * pi / 3 * radius * radius * radius};
}

/// Shows `visit` the directions of equally weighted points on the half sphere around a unit vector. They give
/// the flux of a quadratic exactly: in space they are Gauss's two rings.
template <class Visit>
TECIDO_INLINE void for_each_direction(int dimension, const Vec& pole, const Visit& visit) {
    const Vec any = dimension == 2 || magnitude(pole[2]) < 0.7 ? along(2) : along(0);
    const auto cross = [](const Vec& a, const Vec& b) {
        return Vec{{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
    };
    const Vec first = 1 / norm(cross(pole, any)) * cross(pole, any);
    const Vec second = cross(pole, first);
    constexpr double plane_height = 0.9443782254288237;  // h + sqrt(1 - h^2) = 4 / pi
    for (int ring = 0; ring < 2; ++ring) {
        const double height = dimension == 3 ? 0.5 + (ring - 0.5) / square_root(3.0)
                              : ring == 0    ? plane_height
                                             : square_root(1 - plane_height * plane_height);
        for (int turn = 0; turn < 2 * (dimension - 1); ++turn) {
            const bool is_staggered = dimension == 3 && ring == 1;
            const Vec aside = is_staggered ? square_root(0.5) * (first + (turn < 2 ? 1 : -1) * second)
                              : turn < 2   ? first
                                           : second;
            visit(height * pole + (turn % 2 * 2 - 1) * square_root(1 - height * height) * aside);
        }
    }
}

/// The sum of the outward normals at one side of a node. Their conditions add up to one along it.
TECIDO_INLINE Vec outwards_of(const CloudNode& node, int side) {
    return (side == 0 ? 1 : -1) * node.normal +
           Vec{{1.0 * node.faces[0], 1.0 * node.faces[1], 1.0 * node.faces[2]}};
}

TECIDO_INLINE Search search_around(const CloudNode& node, int side) {
    return {node.position, node.spacing, node.zone_of(side)};
}

/// Widens the support until it fixes a polynomial, and then lowers the order. The count is 0 if nothing
/// helps.
TECIDO_INLINE Fit choose_fit(const MlpgData& data, const Search& search, int usual, Support& support) {
    for (support.order = 2; support.order > 0; --support.order) {
        for (int wanted = usual;; wanted = lesser(wanted + (data.support + 2) / 3, 2 * data.support)) {
            support.gather(data.cloud, search, wanted);
            if (support.is_sound())
                return {static_cast<unsigned char>(wanted), static_cast<unsigned char>(support.count),
                        static_cast<unsigned char>(support.order)};
            if (wanted == 2 * data.support) break;
        }
    }
    return {};
}

TECIDO_INLINE void find_supports(const MlpgData& data, Index item) {
    const CloudNode node = data.cloud.nodes[item];
    // A node on a surface sees only one way, so it needs to see further.
    const int usual =
        node.is_on_surface() || node.is_on_boundary() ? data.support + data.support / 3 : data.support;
    Support support;
    for (int side = 0; side < node.sides(); ++side) {
        const Fit fit = data.fits[2 * Offset{item} + side] =
            choose_fit(data, search_around(node, side), usual, support);
        if (item >= data.first_row && item < data.end_row) data.first[item] += fit.count;
        for (int at = 1; at < fit.count; ++at) join_pieces(data.parents, item, support.neighbours.nodes[at]);
        if (fit.count == 0) lower_atomically(&data.report->singular, static_cast<unsigned long long>(item));
        if (fit.order < 2) add_atomically(&data.report->lowered, 1);
    }
}

TECIDO_INLINE void regather(const MlpgData& data, Index item, int side, Support& support) {
    const Fit fit = data.fits[2 * Offset{item} + side];
    support.order = fit.order;
    support.gather(data.cloud, search_around(data.cloud.nodes[item], side), fit.wanted);
    support.count = lesser<int>(support.count, fit.count);
}

TECIDO_INLINE NodeMedium medium_at(const MlpgData& data, Index node, int zone) {
    return data.media == nullptr
               ? data.uniform
               : data.media[2 * Offset{node} + (data.cloud.nodes[node].zone == zone ? 0 : 1)];
}

/// Weights each link from the node by the harmonic mean of k at its ends, over the node's own. That is of
/// second order where k is smooth, and lets about the right flux through where it jumps.
TECIDO_INLINE void weigh_links(const MlpgData& data, const Support& support, int zone, double own,
                               double* row) {
    for (int node = 1; node < support.count; ++node) {
        const double other = medium_at(data, support.neighbours.nodes[node], zone).coefficient;
        const double change = row[node] * (other - own) / (other + own);
        row[node] += change;
        row[0] -= change;
    }
}

/// Whether the first entry, which is the node's own, is large beside the others.
TECIDO_INLINE bool is_dominant(const double* row, int count) {
    double others = 0;
    for (int node = 1; node < count; ++node) others += magnitude(row[node]);
    return row[0] > 0.35 * others;
}

template <class Shapes>
TECIDO_INLINE void assemble_row(const MlpgData& data, Index item) {
    const CloudNode node = data.cloud.nodes[item];
    const int dimension = data.cloud.dimension;
    const Ball ball = ball_in(dimension);
    const double size = dimension == 2 ? 1 : node.spacing;
    const bool is_held = data.is_held[item] != 0;
    const bool is_whole = is_held || !(node.is_on_surface() || node.is_on_boundary());
    Support support;
    double row[most_neighbours];
    Offset entry = data.first[item];
    for (int side = 0; side < node.sides(); ++side) {
        regather(data, item, side, support);
        Shapes shapes(support);
        const NodeMedium medium = medium_at(data, item, node.zone_of(side));
        const double conductance = medium.coefficient * size;

        const Vec outwards = outwards_of(node, side);
        // A held node's row is divided by the penalty, which functions that interpolate do not need.
        const double share = !is_held               ? (is_whole ? 1 : norm(outwards))
                             : Shapes::interpolates ? 0
                                                    : 0.5 / data.penalty;
        const double weight =
            share * conductance * dimension * ball.volume / ball.radius / (8 * (dimension - 1));
        // Among close nodes, as in a thin layer, the ball shrinks until the node governs its own row.
        double shrink = Shapes::interpolates || is_held || support.count < 2
                            ? 1
                            : lesser(1.0, 3 * norm(support.offsets[1]));
        for (;; shrink /= 2) {
            if (share > 0) {
                for_each_direction(dimension, is_whole ? along(0) : -1 / norm(outwards) * outwards,
                                   [&](const Vec& direction) {
                                       for (int sign = 1; sign >= (is_whole ? -1 : 1); sign -= 2) {
                                           const Vec point = sign * shrink * ball.radius * direction;
                                           shapes.add(point, 0,
                                                      -sign * weight / (is_whole ? shrink : 1) * direction,
                                                      shrink);
                                       }
                                   });
            }
            if (is_held) shapes.add({}, conductance * ball.disc, {});
            shapes.take(row);
            if (is_held || shrink < 0.2 || is_dominant(row, support.count)) break;
        }
        if (!is_held && data.media != nullptr)
            weigh_links(data, support, node.zone_of(side), medium.coefficient, row);
        data.sources[item] += share * (is_whole ? 1 : 0.5 * shrink) * ball.volume * node.spacing *
                              node.spacing * size * medium.source;
        data.boundary_weights[item] += ball.disc * (is_held ? conductance : node.spacing * size);
        for (int at = 0; at < data.fits[2 * Offset{item} + side].count; ++at, ++entry) {
            data.columns[entry] = at < support.count ? support.neighbours.nodes[at] : item;
            data.values[entry] = at < support.count ? row[at] : 0;
        }
    }
}

template <class Shapes>
TECIDO_INLINE Reading read_support(const Support& support, const double* solution, double spacing) {
    Shapes shapes(support);
    double weights[most_neighbours];
    Reading reading = {};
    for (int axis = -1; axis < support.dimension; ++axis) {
        shapes.add({}, axis < 0 ? 1 : 0, along(axis, 1 / spacing));
        shapes.take(weights);
        for (int node = 0; node < support.count; ++node)
            (axis < 0 ? reading.potential : reading.gradient[axis]) +=
                weights[node] * solution[support.neighbours.nodes[node]];
    }
    return reading;
}

template <class Shapes>
TECIDO_INLINE void read_solution(const ReadArguments& arguments, Index item) {
    const MlpgData& data = arguments.data;
    Support support;
    if (arguments.points != nullptr) {
        // A point takes its scale from the nearest node, and that node's zone if it is just outside.
        Search search = arguments.points[item];
        search_cells(data.cloud, search, 1, nullptr, support.neighbours);
        arguments.readings[item].potential = not_a_number;
        if (support.neighbours.count == 0) return;
        const CloudNode& nearest = data.cloud.nodes[support.neighbours.nodes[0]];
        if (support.neighbours.squares[0] > 4 * nearest.spacing * nearest.spacing) return;
        search = {search.centre, nearest.spacing, search.zone == any_zone ? nearest.zone : search.zone};
        if (choose_fit(data, search, data.support + data.support / 3, support).count > 0)
            arguments.readings[item] = read_support<Shapes>(support, arguments.solution, search.spacing);
        return;
    }
    const Index index = arguments.nodes == nullptr ? item : arguments.nodes[item];
    const CloudNode node = data.cloud.nodes[index];
    Vec flux = {};
    for (int side = node.sides() - 1; side >= 0; --side) {
        regather(data, index, side, support);
        Reading& reading = arguments.readings[item] =
            read_support<Shapes>(support, arguments.solution, node.spacing);
        reading.flux = flux =
            flux + medium_at(data, index, node.zone_of(side)).coefficient / node.sides() * reading.gradient;
    }
}

TECIDO_INLINE void assemble_mls(const MlpgData& data, Index item) { assemble_row<LeastSquares>(data, item); }
TECIDO_INLINE void assemble_rpim(const MlpgData& data, Index item) {
    assemble_row<RadialInterpolation>(data, item);
}
TECIDO_INLINE void read_mls(const ReadArguments& arguments, Index item) {
    read_solution<LeastSquares>(arguments, item);
}
TECIDO_INLINE void read_rpim(const ReadArguments& arguments, Index item) {
    read_solution<RadialInterpolation>(arguments, item);
}

}  // namespace tecido::kernel
