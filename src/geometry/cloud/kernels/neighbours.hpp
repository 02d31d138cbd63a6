#pragma once

// The nearest nodes to a point, from a grid of cells.

#include "geometry/cloud/kernels/cloud_data.hpp"

#ifndef TECIDO_MOST_NEIGHBOURS
#define TECIDO_MOST_NEIGHBOURS 160
#endif

namespace tecido::kernel {

constexpr int most_neighbours = TECIDO_MOST_NEIGHBOURS;

TECIDO_INLINE int cell_along(const CloudData& cloud, int axis, double coordinate) {
    return static_cast<int>(
        greater(0.0, lesser(cloud.cells[axis] - 1.0, (coordinate - cloud.origin[axis]) / cloud.cell_size)));
}

TECIDO_INLINE Offset cell_of(const CloudData& cloud, const Vec& position) {
    return cell_along(cloud, 0, position[0]) +
           cloud.cells[0] * (cell_along(cloud, 1, position[1]) +
                             Offset{cloud.cells[1]} * cell_along(cloud, 2, position[2]));
}

// Counting into `first` one cell ahead leaves it right once the cells are filled.
TECIDO_INLINE void count_members(const CloudData& cloud, Index item) {
    add_atomically(cloud.first + cell_of(cloud, cloud.nodes[item].position) + 1, 1);
}
TECIDO_INLINE void place_members(const CloudData& cloud, Index item) {
    cloud.members[add_atomically(cloud.first + cell_of(cloud, cloud.nodes[item].position) + 1, 1)] = item;
}

/// Nearest first, and in a tie by number, so the order within a cell does not matter.
struct Neighbours {
    int count;
    Index nodes[most_neighbours + 1];
    double squares[most_neighbours + 1];  ///< of their distances

    TECIDO_INLINE void offer(Index node, double square, int wanted) {
        const auto goes_before = [&](int at) {
            return square < squares[at] || (square == squares[at] && node < nodes[at]);
        };
        if (count == wanted && !goes_before(count - 1)) return;
        int at = count < wanted ? count++ : count - 1;
        for (; at > 0 && goes_before(at - 1); --at) {
            nodes[at] = nodes[at - 1];
            squares[at] = squares[at - 1];
        }
        nodes[at] = node;
        squares[at] = square;
    }
};

/// Whether the line from the centre leaves the zone beside a node of its surface, as it does across a slit.
TECIDO_INLINE bool is_hidden(const Search& search, const CloudNode& wall, const Vec& position) {
    const Vec outwards = (wall.zone == search.zone ? 1 : -1) * wall.normal;
    const double depth = inner(position - wall.position, outwards);
    const double own_depth = inner(search.centre - wall.position, outwards);
    if (depth < 0.6 * search.spacing || own_depth > 1e-6 * search.spacing) return false;
    const Vec crossing = search.centre + own_depth / (own_depth - depth) * (position - search.centre);
    return norm(crossing - wall.position) < 1.3 * search.spacing;
}

TECIDO_COLD void search_cells(const CloudData& cloud, const Search& search, int wanted, const CloudNode* wall,
                              Neighbours& found) {
    // A ball with a third more nodes than wanted usually has enough.
    double radius = search.spacing;
    while ((cloud.dimension == 2 ? 3.14 : 4.19 * radius / search.spacing) * radius * radius <
           1.33 * wanted * search.spacing * search.spacing)
        radius *= 1.1;
    found.count = 0;
    for (int attempt = 0; attempt < 4 && found.count < wanted; ++attempt, radius *= 1.4) {
        found.count = 0;
        int low[3];
        int high[3];
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = cell_along(cloud, axis, search.centre[axis] - radius);
            high[axis] = cell_along(cloud, axis, search.centre[axis] + radius);
        }
        for (Offset z = low[2]; z <= high[2]; ++z) {
            for (Offset y = low[1]; y <= high[1]; ++y) {
                const Offset* row = cloud.first + cloud.cells[0] * (y + cloud.cells[1] * z);
                for (Offset at = row[low[0]]; at < row[high[0] + 1]; ++at) {
                    const CloudNode& node = cloud.nodes[cloud.members[at]];
                    const double square = inner(node.position - search.centre, node.position - search.centre);
                    if (square > radius * radius ||
                        (search.zone != any_zone && node.zone != search.zone && node.beyond != search.zone))
                        continue;
                    if (wall == nullptr || !is_hidden(search, *wall, node.position))
                        found.offer(cloud.members[at], square, wanted);
                }
            }
        }
    }
}

/// Up to `wanted` nodes of a zone that can be seen from the centre; fewer if no more are near.
TECIDO_INLINE void find_neighbours(const CloudData& cloud, const Search& search, int wanted,
                                   Neighbours& found) {
    search_cells(cloud, search, wanted, nullptr, found);
    const CloudNode* wall = nullptr;
    for (int at = 0; at < found.count; ++at) {
        const CloudNode& node = cloud.nodes[found.nodes[at]];
        if (wall == nullptr && node.is_on_surface()) wall = &node;
        if (wall == nullptr || !is_hidden(search, *wall, node.position)) continue;
        search_cells(cloud, search, wanted, wall, found);
        return;
    }
}

}  // namespace tecido::kernel
