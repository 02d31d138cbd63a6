#pragma once

// Around the assembly: the boundary's nodes, right sides, and pieces that nothing holds.

#include "discretize/meshless/kernels/mlpg_data.hpp"

namespace tecido::kernel {

TECIDO_INLINE void count_boundary(const SelectionArguments& arguments, Index item) {
    arguments.places[item] = arguments.nodes[item].is_on_boundary() ? 1 : 0;
}

TECIDO_INLINE void select_boundary(const SelectionArguments& arguments, Index item) {
    if (!arguments.nodes[item].is_on_boundary()) return;
    arguments.rows[arguments.places[item]] = item;
    arguments.selected[arguments.places[item]] = arguments.nodes[item];
}

TECIDO_INLINE void copy_sources(const RightSideArguments& arguments, Index item) {
    arguments.right_side[item] = arguments.sources[item];
}

TECIDO_INLINE void add_boundary_values(const RightSideArguments& arguments, Index item) {
    const Index row = arguments.rows[item];
    arguments.right_side[row] += arguments.boundary_weights[row] * arguments.values[item];
}

/// Shortens the path as it goes. Parents have lower numbers, so any order of updates is safe.
TECIDO_INLINE Index root_of(Index* parents, Index row) {
    for (Index parent = load_shared(parents + row); parent != 0; parent = load_shared(parents + row)) {
        if (const Index above = load_shared(parents + parent - 1); above != 0)
            store_shared(parents + row, above);
        row = parent - 1;
    }
    return row;
}

TECIDO_INLINE void join_pieces(Index* parents, Index one, Index other) {
    do {
        one = root_of(parents, one);
        other = root_of(parents, other);
    } while (one != other &&
             replace_atomically(parents + greater(one, other), 0, lesser(one, other) + 1) != 0);
}

TECIDO_INLINE void anchor_pieces(const PieceArguments& arguments, Index item) {
    if (arguments.data.is_held[item] != 0)
        store_shared(arguments.is_anchored + root_of(arguments.data.parents, item), 1);
}

TECIDO_INLINE void find_floating(const PieceArguments& arguments, Index item) {
    if (arguments.data.parents[item] == 0 && arguments.is_anchored[item] == 0)
        lower_atomically(&arguments.data.report->floating, static_cast<unsigned long long>(item));
}

}  // namespace tecido::kernel
