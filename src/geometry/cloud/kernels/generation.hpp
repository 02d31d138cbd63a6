#pragma once

// Makes a cloud from a lattice. A point within half a step of a surface moves onto it, and the others are
// shaken. Surfaces are found by bisection, so only the zone at each point matters.

#include "geometry/cloud/kernels/cloud_data.hpp"

namespace tecido::kernel {

struct Lattice {
    int dimension;
    int points[3];
    Vec origin;
    Vec step;
    double spacing;  ///< the shortest step
    double jitter;
    unsigned long long seed;
    const void* zones;  ///< a Field, for the kernels that are built into the program
};

/// Generated, or built in.
TECIDO_DEVICE int zone_at(const Lattice& lattice, Vec position);

struct GenerationArguments {
    Lattice lattice;
    Offset* places;  ///< by lattice point, among the drafts
    CloudNode* drafts;
    Offset* kept;  ///< by draft, among the nodes
    CloudNode* nodes;
    unsigned long long* thin;  ///< the first lattice point beside something thinner than the spacing
};

struct LatticePoint {
    int index[3];
    CloudNode node;
};

TECIDO_INLINE LatticePoint lattice_point(const Lattice& lattice, Index item) {
    LatticePoint point = {{}, {.spacing = lattice.spacing}};
    for (int axis = 0; axis < lattice.dimension; item /= lattice.points[axis++]) {
        const int index = point.index[axis] = item % lattice.points[axis];
        point.node.position[axis] = lattice.origin[axis] + index * lattice.step[axis];
        point.node.faces[axis] = static_cast<signed char>(index == 0                          ? -1
                                                          : index == lattice.points[axis] - 1 ? 1
                                                                                              : 0);
    }
    point.node.zone = point.node.beyond = zone_at(lattice, point.node.position);
    return point;
}

TECIDO_INLINE bool is_in_box(const Lattice& lattice, const Vec& position) {
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        const double steps = (position[axis] - lattice.origin[axis]) / lattice.step[axis];
        if (steps < -1e-9 || steps > lattice.points[axis] - 1 + 1e-9) return false;
    }
    return true;
}

/// Even in a ball of radius 1, from SplitMix64.
TECIDO_INLINE Vec random_shift(const Lattice& lattice, Index item) {
    for (unsigned long long count = lattice.seed + static_cast<unsigned long long>(item) * 256;;) {
        Vec shift = {};
        for (int axis = 0; axis < lattice.dimension; ++axis) {
            unsigned long long bits = ++count * 0x9E3779B97F4A7C15ULL;
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
            shift[axis] = static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
        }
        if (inner(shift, shift) <= 1) return shift;
    }
}

/// Where the zone of `from` ends on the way to `to`, which is in another.
TECIDO_COLD Vec find_crossing(const Lattice& lattice, int zone, Vec from, Vec to) {
    for (int halving = 0; halving < 42; ++halving) {
        const Vec middle = 0.5 * (from + to);
        (zone_at(lattice, middle) == zone ? from : to) = middle;
    }
    return 0.5 * (from + to);
}

/// From the crossings of lines beside one. `outwards` is a unit vector along an axis that leaves the zone
/// there.
TECIDO_COLD Vec find_normal(const Lattice& lattice, int zone, Vec crossing, Vec outwards) {
    const double aside = 1e-4 * lattice.spacing;
    const Vec reach = 100 * aside * outwards;
    Vec normal = outwards;
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        double rise = 0;
        int found = 0;
        for (int sign = -1; sign <= 1 && outwards[axis] == 0; sign += 2) {
            const Vec beside = crossing + along(axis, sign * aside);
            if (zone_at(lattice, beside - reach) != zone || zone_at(lattice, beside + reach) == zone)
                continue;
            rise +=
                sign * inner(find_crossing(lattice, zone, beside - reach, beside + reach) - beside, outwards);
            ++found;
        }
        if (found > 0) normal[axis] = -rise / (found * aside);
    }
    return 1 / norm(normal) * normal;
}

TECIDO_INLINE Vec nearest_axis(const Vec& direction) {
    int steepest = 0;
    for (int axis = 1; axis < 3; ++axis) {
        if (magnitude(direction[axis]) > magnitude(direction[steepest])) steepest = axis;
    }
    return along(steepest, direction[steepest] < 0 ? -1 : 1);
}

/// Whether the zone that begins between two points ends again, at a parallel surface, within the spacing.
TECIDO_COLD bool is_thin(const Lattice& lattice, int zone, Vec from, Vec to) {
    const Vec crossing = find_crossing(lattice, zone, from, to);
    const Vec normal = find_normal(lattice, zone, crossing, nearest_axis(to - from));
    const Vec start = crossing + 1e-3 * lattice.spacing * normal;
    const Vec end = crossing + 0.8 * lattice.spacing * normal;
    const int entered = zone_at(lattice, start);
    if (!is_in_box(lattice, end) || zone_at(lattice, end) == entered) return false;
    return inner(normal, find_normal(lattice, entered, find_crossing(lattice, entered, start, end),
                                     nearest_axis(normal))) > 0.9;
}

/// Looks along the lattice's edges, at an eighth of the spacing.
TECIDO_INLINE void find_thin(const GenerationArguments& arguments, Index item) {
    const Lattice& lattice = arguments.lattice;
    const CloudNode node = lattice_point(lattice, item).node;
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        const Vec step = along(axis, lattice.step[axis] / 8);
        for (int zone = node.zone, count = 0; count < 8 && node.faces[axis] != 1; ++count) {
            const Vec from = node.position + count * step;
            const int next = zone_at(lattice, from + step);
            if (next != zone && is_thin(lattice, zone, from, from + step))
                lower_atomically(arguments.thin, static_cast<unsigned long long>(item));
            zone = next;
        }
    }
}

/// Half a step along one of the axes' two ways; zero if the point must not move that way. A surface exactly
/// halfway between two points goes to just one of them.
TECIDO_INLINE Vec half_step(const Lattice& lattice, const CloudNode& node, int way) {
    const int axis = way / 2;
    const int sign = way % 2 * 2 - 1;
    // A point inside stays on its side of the box, and one outside may leave it.
    if (node.faces[axis] == sign || (node.faces[axis] != 0 && node.zone != outside)) return {};
    return along(axis, (0.5 * sign + 1e-6) * lattice.step[axis]);
}

TECIDO_INLINE void count_drafts(const GenerationArguments& arguments, Index item) {
    const Lattice& lattice = arguments.lattice;
    const CloudNode node = lattice_point(lattice, item).node;
    bool is_kept = node.zone != outside;
    for (int way = 0; way < 2 * lattice.dimension && !is_kept; ++way)
        is_kept = zone_at(lattice, node.position + half_step(lattice, node, way)) != outside;
    arguments.places[item] = is_kept ? 1 : 0;
}

/// Moves a node from its crossing to the foot of `wanted` on the surface, if that is still the same surface.
TECIDO_INLINE void slide_on_surface(const Lattice& lattice, CloudNode& node, Vec wanted) {
    Vec across = node.normal;
    for (int axis = 0; axis < 3; ++axis) {
        if (node.faces[axis] == 0) continue;
        across[axis] = 0;
        wanted[axis] = node.position[axis];
    }
    if (norm(across) < 0.3) return;
    const Vec foot = wanted - inner(wanted - node.position, across) / inner(across, across) * across;
    const Vec reach = 0.3 * lattice.spacing / norm(across) * across;
    if (zone_at(lattice, foot - reach) != node.zone || zone_at(lattice, foot + reach) != node.beyond) return;
    const Vec position = find_crossing(lattice, node.zone, foot - reach, foot + reach);
    if (!is_in_box(lattice, position)) return;
    const Vec normal = find_normal(lattice, node.zone, position, nearest_axis(node.normal));
    if (inner(normal, node.normal) < 0.8) return;
    node.position = position;
    node.normal = normal;
}

/// A node on an inner corner takes the bisector, since the normal of one face would insulate the wrong way.
TECIDO_COLD Vec bisect_corner(const Lattice& lattice, const CloudNode& node) {
    Vec sum = {};
    int count = 0;
    for (int corner = 0; corner < 1 << lattice.dimension; ++corner) {
        Vec way = {};
        for (int axis = 0; axis < lattice.dimension; ++axis) way[axis] = (corner >> axis & 1) - 0.5;
        if (zone_at(lattice, node.position + 1e-3 * lattice.spacing * way) != outside) continue;
        sum = sum + way;
        ++count;
    }
    return count > 0 && 4 * count <= 1 << lattice.dimension ? 1 / norm(sum) * sum : node.normal;
}

/// False if no surface is near.
TECIDO_INLINE bool move_to_surface(const Lattice& lattice, CloudNode& node, const Vec& shift) {
    const CloudNode start = node;
    double best = infinity;
    Vec outwards = {};
    for (int way = 0; way < 2 * lattice.dimension; ++way) {
        const Vec reach = half_step(lattice, start, way);
        const int other = zone_at(lattice, start.position + reach);
        if (other == start.zone) continue;
        const Vec crossing = find_crossing(lattice, start.zone, start.position, start.position + reach);
        // The boundary goes before an interface, and a corner with the box before either.
        const bool is_boundary = other == outside || start.zone == outside;
        const double cost = norm(crossing - start.position) / lattice.spacing + (is_boundary ? 0 : 2) +
                            (start.faces[way / 2] != 0 ? 1 : 0);
        if (cost >= best) continue;
        best = cost;
        const int next = zone_at(lattice, crossing + 1e-6 * reach);
        const int beyond = next == start.zone ? other : next;
        const bool is_turned = start.zone == outside || (beyond != outside && beyond < start.zone);
        node = start;
        node.position = crossing;
        node.zone = is_turned ? beyond : start.zone;
        node.beyond = is_turned ? start.zone : beyond;
        node.faces[way / 2] = 0;
        outwards = (is_turned ? -1 : 1) / norm(reach) * reach;
    }
    if (best == infinity) return false;
    node.normal = find_normal(lattice, node.zone, node.position, outwards);
    const Vec bisector = node.beyond == outside ? bisect_corner(lattice, node) : node.normal;
    if (inner(bisector, node.normal) < 0.9) {
        node.normal = bisector;
        return true;
    }
    // Nodes on a slanting surface are closer than the lattice's, so they are shaken less.
    slide_on_surface(lattice, node, start.position + 0.5 * shift);
    for (int axis = 0; axis < 3 && node.beyond == outside; ++axis) {
        if (node.faces[axis] * node.normal[axis] > 0.95) node.faces[axis] = 0;
    }
    return true;
}

TECIDO_INLINE void place_drafts(const GenerationArguments& arguments, Index item) {
    if (arguments.places[item + 1] == arguments.places[item]) return;
    const Lattice& lattice = arguments.lattice;
    CloudNode node = lattice_point(lattice, item).node;
    Vec shift = lattice.jitter * lattice.spacing * random_shift(lattice, item);
    for (int axis = 0; axis < 3; ++axis) shift[axis] *= node.faces[axis] == 0 ? 1 : 0;
    const auto is_clear = [&](const Vec& position) {
        for (int way = 0; way < 2 * lattice.dimension; ++way) {
            if (zone_at(lattice, position + 0.7 * half_step(lattice, node, way)) != node.zone) return false;
        }
        return zone_at(lattice, position) == node.zone;
    };
    if (!move_to_surface(lattice, node, shift) && lattice.jitter > 0) {
        if (!is_clear(node.position + shift)) shift = -1 * shift;
        if (is_clear(node.position + shift)) node.position = node.position + shift;
    }
    arguments.drafts[arguments.places[item]] = node;
}

/// Of two nodes that have come close at a surface, the one that says more about it stays.
TECIDO_INLINE void thin_drafts(const GenerationArguments& arguments, Index item) {
    const Offset own = arguments.places[item];
    if (arguments.places[item + 1] == own) return;
    const Lattice& lattice = arguments.lattice;
    const auto rank = [](const CloudNode& node) {
        return 2 * node.face_count() + (node.beyond == outside ? 3 : node.is_on_surface() ? 1 : 0);
    };
    const CloudNode node = arguments.drafts[own];
    bool is_kept = node.zone != outside;
    for (int near = 0; near < (lattice.dimension == 2 ? 9 : 27); ++near) {
        const Offset row = lattice.dimension == 2 ? 0 : near / 9 - 1;
        const Offset at =
            item + near % 3 - 1 + lattice.points[0] * (near / 3 % 3 - 1 + lattice.points[1] * row);
        if (at < 0 || at >= Offset{lattice.points[0]} * lattice.points[1] * lattice.points[2] || at == item ||
            arguments.places[at + 1] == arguments.places[at])
            continue;
        const CloudNode& other = arguments.drafts[arguments.places[at]];
        if (!node.is_on_surface() && !other.is_on_surface()) continue;
        const bool is_close = norm(other.position - node.position) < 0.25 * lattice.spacing;
        if (is_close && (rank(other) > rank(node) || (rank(other) == rank(node) && at < item)))
            is_kept = false;
    }
    arguments.kept[own] = is_kept ? 1 : 0;
}

TECIDO_INLINE void keep_drafts(const GenerationArguments& arguments, Index item) {
    if (arguments.kept[item + 1] > arguments.kept[item])
        arguments.nodes[arguments.kept[item]] = arguments.drafts[item];
}

}  // namespace tecido::kernel
