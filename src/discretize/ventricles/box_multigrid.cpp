#include "discretize/ventricles/box_multigrid.hpp"

namespace tecido {

BoxMultigrid::Level::Level(const WallGraph& own_graph, std::vector<float> own_diagonal)
    : graph(&own_graph),
      diagonal(std::move(own_diagonal)),
      steps(diagonal.size()),
      right_side(diagonal.size()),
      guess(diagonal.size()),
      solution(diagonal.size()) {
    for_each_row({0, graph->nodes()}, [&](int node) {
        // Obtuse elements give negative couplings, which the plain diagonal would not damp.
        float sum = diagonal[node];
        graph->around(node, [&](int, float coupling) { sum += std::abs(coupling); });
        steps[node] = diagonal[node] > 0 ? 1.7F / std::max(sum, 2 * diagonal[node]) : 0;
    });
}

BoxMultigrid::BoxMultigrid(const Wall& wall, std::vector<float> diagonal) {
    levels_.emplace_back(wall, std::move(diagonal));
    const Vector extent_mm = difference(wall.bounds_mm.high, wall.bounds_mm.low);
    // A graded mesh would have far more boxes of its own spacing than it has nodes.
    double side_mm = std::max(2 * wall.spacing_mm, wall.size_mm() / std::cbrt(200.0 * wall.nodes()));
    std::vector<int> samples(
        wall.nodes());  // for each node of the last level, one of the wall's that is in it
    std::iota(samples.begin(), samples.end(), 0);
    while (side_mm < wall.size_mm() && !samples.empty()) {
        Level& level = levels_.back();
        const auto across = [&](const Vector& offset_mm, int axis) {
            return static_cast<int>(offset_mm[axis] / side_mm);
        };
        level.box_of_node.resize(samples.size());
        for_each_row({0, level.graph->nodes()}, [&](int node) {
            const Vector offset_mm = difference(wall.sites[samples[node]].position_mm, wall.bounds_mm.low);
            for (int axis = 2; axis >= 0; --axis)
                level.box_of_node[node] =
                    level.box_of_node[node] * (across(extent_mm, axis) + 1) + across(offset_mm, axis);
        });
        std::vector<int> numbers(std::ranges::max(level.box_of_node) + 1, -1);
        std::vector<int> coarse_samples;
        for (int node = 0; node < level.graph->nodes(); ++node) {
            int& number = numbers[level.box_of_node[node]];
            if (number < 0 && level.diagonal[node] > 0) {
                number = static_cast<int>(coarse_samples.size());
                coarse_samples.push_back(samples[node]);
            }
            level.box_of_node[node] = level.diagonal[node] > 0 ? number : -1;
        }
        samples = std::move(coarse_samples);
        level.members = IndexLists::collect(static_cast<int>(samples.size()), [&](const auto& put) {
            for (int node = 0; node < level.graph->nodes(); ++node) {
                if (level.box_of_node[node] >= 0) put(level.box_of_node[node], node);
            }
        });
        add_level_below();
        side_mm *= 2;
    }
}

void BoxMultigrid::add_level_below() {
    const Level& fine = levels_.back();
    const int count = fine.members.size();
    std::vector<float> diagonal(count);
    const SparseMatrix couplings = build_matrix(count, count, [&](int box, SparseRow& entries) {
        double own = 0;
        double whole = 0;
        for (const int node : fine.members[box]) {
            whole += fine.diagonal[node];
            fine.graph->around(node, [&](int other, float coupling) {
                const int beside = fine.box_of_node[other];
                if (beside == box) own += coupling;
                if (beside == box || beside < 0) return;
                auto entry = std::ranges::find(entries, beside, &SparseMatrix::Entry::column);
                (entry == entries.end() ? entries.emplace_back(SparseMatrix::Entry{beside, 0}) : *entry)
                    .value += coupling;
            });
        }
        // What remains in a piece that floats is rounding.
        diagonal[box] = whole - own > 1e-5 * whole ? static_cast<float>(whole - own) : 0;
    });
    levels_.emplace_back(coarse_graphs_.emplace_back(couplings), std::move(diagonal));
}

void BoxMultigrid::cycle(std::size_t depth) {
    // Values that are constant in each box have nearly twice the energy of smooth ones.
    constexpr float gain = 1.7F;
    Level& level = levels_[depth];
    const IndexRange all{0, level.graph->nodes()};
    if (depth + 1 < levels_.size()) {
        Level& below = levels_[depth + 1];
        for_each_row({0, below.graph->nodes()}, [&](int box) {
            float sum = 0;
            for (const int node : level.members[box]) sum += level.residual(node);
            below.right_side[box] = sum;
            below.guess[box] = below.steps[box] * sum;
        });
        cycle(depth + 1);
        for_each_row(all, [&](int node) {
            if (level.box_of_node[node] >= 0)
                level.guess[node] += gain * below.solution[level.box_of_node[node]];
        });
    }
    for_each_row(all, [&](int node) {
        level.solution[node] = level.guess[node] + level.steps[node] * level.residual(node);
    });
}

void BoxMultigrid::apply(const double* residual, double* correction) {
    Level& top = levels_[0];
    const IndexRange all{0, top.graph->nodes()};
    for_each_row(all, [&](int node) {
        top.right_side[node] = static_cast<float>(residual[node]);
        top.guess[node] = top.steps[node] * top.right_side[node];
    });
    cycle(0);
    for_each_row(all, [&](int node) { correction[node] = top.solution[node]; });
}

}  // namespace tecido
