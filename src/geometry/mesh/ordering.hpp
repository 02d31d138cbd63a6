#pragma once

#include "geometry/index_lists.hpp"

namespace tecido {

struct Ordering {
    std::vector<int> nodes;
    std::vector<int> piece_sizes;  ///< of the graph's connected pieces, the largest first
};

/// Reverse Cuthill-McKee: an order of the chosen nodes in which neighbours lie close together.
/// Chosen nodes have only chosen neighbours.
Ordering order_by_bandwidth(const IndexLists& neighbours, const std::vector<bool>& chosen);

}  // namespace tecido
