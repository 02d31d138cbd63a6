#pragma once

#include <cstdint>
#include <vector>

namespace tecido {

/// The lightest set of edges that parts a source from a sink, by Dinic's maximum flow.
class MinimumCut {
public:
    explicit MinimumCut(int vertices) : arcs_of_(vertices) {}

    void join(int one, int other, std::int64_t weight);
    /// Gives the cut's weight.
    std::int64_t cut(int source, int sink);
    /// After that.
    [[nodiscard]] bool is_with_source(int vertex) const { return levels_[vertex] >= 0; }

private:
    /// Those of an edge are side by side.
    struct Arc {
        int to;
        std::int64_t room;
    };

    void find_levels(int source);
    std::int64_t fill_shortest_paths(int source, int sink);

    std::vector<Arc> arcs_;
    std::vector<std::vector<int>> arcs_of_;
    std::vector<int> levels_;
};

}  // namespace tecido
