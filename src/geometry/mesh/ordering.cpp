#include "geometry/mesh/ordering.hpp"

#include <algorithm>

namespace tecido {

namespace {

/// Appends the piece around `start`, level by level, with each node's new neighbours by rising degree.
/// `visits` holds the number of the last sweep that reached each node.
void sweep(const IndexLists& neighbours, int start, std::uint8_t number, std::vector<std::uint8_t>& visits,
           std::vector<int>& order) {
    order.push_back(start);
    visits[start] = number;
    for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
        if (next + 8 < order.size()) {
            __builtin_prefetch(&neighbours.first[order[next + 8]]);
            __builtin_prefetch(neighbours[order[next + 4]].data());
        }
        const auto known = std::ssize(order);
        for (const int neighbour : neighbours[order[next]]) {
            if (visits[neighbour] == number) continue;
            visits[neighbour] = number;
            order.push_back(neighbour);
        }
        std::ranges::sort(order.begin() + known, order.end(), {},
                          [&](int node) { return std::pair(neighbours[node].size(), node); });
    }
}

}  // namespace

Ordering order_by_bandwidth(const IndexLists& neighbours, const std::vector<bool>& chosen) {
    Ordering ordering;
    std::vector<int>& order = ordering.nodes;
    std::vector<std::uint8_t> visits(neighbours.size());
    for (int node = 0; node < neighbours.size(); ++node) {
        if (!chosen[node] || visits[node] != 0) continue;
        // Each sweep starts where the last ended, which soon is at one end of the piece.
        const std::size_t before = order.size();
        int start = node;
        for (std::uint8_t number = 1; number <= 3; ++number) {
            order.resize(before);
            sweep(neighbours, start, number, visits, order);
            start = order.back();
        }
        ordering.piece_sizes.push_back(static_cast<int>(order.size() - before));
    }
    std::ranges::reverse(order);
    std::ranges::sort(ordering.piece_sizes, std::greater());
    return ordering;
}

}  // namespace tecido
