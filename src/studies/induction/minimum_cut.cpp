#include "studies/induction/minimum_cut.hpp"

#include <algorithm>

namespace tecido {

void MinimumCut::join(int one, int other, std::int64_t weight) {
    arcs_of_[one].push_back(static_cast<int>(arcs_.size()));
    arcs_of_[other].push_back(static_cast<int>(arcs_.size()) + 1);
    arcs_.insert(arcs_.end(), {{other, weight}, {one, weight}});
}

void MinimumCut::find_levels(int source) {
    levels_.assign(arcs_of_.size(), -1);
    levels_[source] = 0;
    std::vector<int> reached = {source};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const int arc : arcs_of_[reached[next]]) {
            if (arcs_[arc].room == 0 || levels_[arcs_[arc].to] >= 0) continue;
            levels_[arcs_[arc].to] = levels_[reached[next]] + 1;
            reached.push_back(arcs_[arc].to);
        }
    }
}

std::int64_t MinimumCut::fill_shortest_paths(int source, int sink) {
    std::int64_t flow = 0;
    std::vector<std::size_t> tried(arcs_of_.size());
    std::vector<int> path;
    while (tried[source] < arcs_of_[source].size()) {
        const int at = path.empty() ? source : arcs_[path.back()].to;
        if (at == sink) {
            const std::int64_t more =
                arcs_[std::ranges::min(path, {}, [&](int arc) { return arcs_[arc].room; })].room;
            for (const int arc : path) {
                arcs_[arc].room -= more;
                arcs_[arc ^ 1].room += more;
            }
            flow += more;
            path.clear();
        } else if (tried[at] == arcs_of_[at].size()) {
            ++tried[arcs_[path.back() ^ 1].to];
            path.pop_back();
        } else if (const int arc = arcs_of_[at][tried[at]];
                   arcs_[arc].room > 0 && levels_[arcs_[arc].to] == levels_[at] + 1) {
            path.push_back(arc);
        } else {
            ++tried[at];
        }
    }
    return flow;
}

std::int64_t MinimumCut::cut(int source, int sink) {
    std::int64_t flow = 0;
    for (find_levels(source); levels_[sink] >= 0; find_levels(source))
        flow += fill_shortest_paths(source, sink);
    return flow;
}

}  // namespace tecido
