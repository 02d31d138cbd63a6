#pragma once

#include <deque>

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// A preconditioner for Laplace's equation in a wall. Each level has one value for each box of twice the
/// width of those above. Unlike the multigrids of `linalg/`, it needs no compiler and hardly any set-up,
/// which suits a matrix that is solved only once or twice while a case is read.
class BoxMultigrid {
public:
    /// A node whose diagonal is 0 is held. The wall must outlive it.
    BoxMultigrid(const Wall& wall, std::vector<float> diagonal);

    void apply(const double* residual, double* correction);

private:
    struct Level {
        const WallGraph* graph;
        std::vector<float> diagonal;
        std::vector<float> steps;      ///< of the smoother
        std::vector<int> box_of_node;  ///< -1 if it is held
        IndexLists members;            ///< of each box
        std::vector<float> right_side;
        std::vector<float> guess;
        std::vector<float> solution;

        Level(const WallGraph& own_graph, std::vector<float> own_diagonal);
        [[nodiscard]] float residual(int node) const {
            return right_side[node] - diagonal[node] * guess[node] + graph->pull(node, guess.data());
        }
    };

    void add_level_below();
    void cycle(std::size_t depth);

    std::deque<WallGraph> coarse_graphs_;
    std::vector<Level> levels_;
};

}  // namespace tecido
