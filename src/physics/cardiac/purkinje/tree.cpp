#include "physics/cardiac/purkinje/tree.hpp"

#include <queue>

#include "geometry/vectors.hpp"

namespace tecido {

double Tree::length_mm(int edge) const {
    const std::span<const int> own = lines.corners_of(edge);
    return length_of(difference(lines.points[own[0]], lines.points[own[1]]));
}

double Tree::length_mm() const {
    double sum_mm = 0;
    for (int edge = 0; edge < edges(); ++edge) sum_mm += length_mm(edge);
    return sum_mm;
}

int Tree::extend(int from, const Point& point_mm, int tag) {
    lines.add_element(Shape::line, std::array{from, nodes()}, tag);
    lines.points.push_back(point_mm);
    return nodes() - 1;
}

void Tree::find_ends() {
    const IndexLists at_nodes = edges_at_nodes();
    ends.clear();
    for (int node = 0; node < nodes(); ++node) {
        if (node != root && at_nodes[node].size() == 1) ends.push_back(node);
    }
}

void Tree::subdivide(double longest_mm) {
    const Tree whole = *this;
    lines = {.points = whole.lines.points, .tag_names = whole.lines.tag_names};
    for (int edge = 0; edge < whole.edges(); ++edge) {
        const std::span<const int> own = whole.lines.corners_of(edge);
        const Vector along_mm = difference(lines.points[own[1]], lines.points[own[0]]);
        const int pieces = static_cast<int>(std::ceil(length_of(along_mm) / longest_mm));
        int last = own[0];
        for (int piece = 1; piece < pieces; ++piece) {
            Point point_mm = lines.points[own[0]];
            add_times(point_mm, 1.0 * piece / pieces, along_mm);
            last = extend(last, point_mm, whole.lines.tags[edge]);
        }
        lines.add_element(Shape::line, std::array{last, own[1]}, whole.lines.tags[edge]);
    }
}

TreePaths::TreePaths(const Tree& tree, const std::vector<bool>& is_cut) {
    const IndexLists at_nodes = tree.edges_at_nodes();
    for (int node = 0; node < tree.nodes(); ++node) {
        for (const int edge : at_nodes[node]) {
            if (is_cut.empty() || !is_cut[edge])
                ways_.push_back({{tree.other_end(edge, node), edge}, tree.length_mm(edge)});
        }
        first_way_.push_back(static_cast<int>(ways_.size()));
    }
}

std::vector<TreePaths::Step> TreePaths::spread(std::span<double> values, std::span<const int> sources,
                                               double velocity) const {
    using Visit = std::tuple<double, int, int>;
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> waiting;
    for (const int source : sources) waiting.emplace(values[source], source, -1);
    std::vector<Step> order;
    while (!waiting.empty()) {
        const auto [value, node, edge] = waiting.top();
        waiting.pop();
        if (value > values[node]) continue;
        order.push_back({node, edge});
        for (int at = first_way_[node]; at < first_way_[node + 1]; ++at) {
            const auto& [step, length_mm] = ways_[at];
            const double there = value + length_mm / velocity;
            if (!(there < values[step.node])) continue;
            values[step.node] = there;
            waiting.emplace(there, step.node, step.edge);
        }
    }
    return order;
}

}  // namespace tecido
