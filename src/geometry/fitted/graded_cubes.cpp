#include <bit>
#include <numeric>
#include <unordered_map>

#include "geometry/fitted/fitted_mesh.hpp"
#include "geometry/fitted/grading.hpp"

namespace tecido {

namespace {

/// Half the side of the cubes whose halving adds a node.
int scale_of(const LatticeIndex& node, int steps) {
    return 1 << std::countr_zero(static_cast<unsigned>(node[0] | node[1] | node[2] | steps));
}

auto odd_axes(const LatticeIndex& index, int bit) {
    return std::ranges::count_if(index, [&](int part) { return (part & bit) != 0; });
}

/// With the nodes that must come before it: an edge's centre needs those of its faces, a face's those of its
/// cubes, and a cube's the centres of the edges that it touches one level up.
void add_graded_node(const LatticeIndex& node, Grading& grading) {
    const CellLattice& lattice = grading.lattice;
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        if (node[axis] < 0 || node[axis] > lattice.cells[axis] * grading.steps) return;
    }
    const int scale = scale_of(node, grading.steps);
    if (scale == grading.steps || !grading.nodes.insert(node).second) return;
    const auto odd = odd_axes(node, scale);
    for_each_offset(lattice, -1, 1, [&](const LatticeIndex& offset) {
        const LatticeIndex other = scaled_sum(node, 1, offset, scale);
        const auto moved = 3 - std::ranges::count(offset, 0);
        if (odd < lattice.dimension ? moved == 1 && odd_axes(other, scale) == odd + 1
                                    : moved == odd && odd_axes(other, 2 * scale) == 1)
            add_graded_node(other, grading);
    });
}

/// The centres of the cubes that have all the nodes of their halves.
IndexSet find_halved(const Grading& grading) {
    IndexSet centres;
    for (const LatticeIndex& node : grading.nodes) {
        const int scale = scale_of(node, grading.steps);
        bool is_halved = odd_axes(node, scale) == grading.lattice.dimension;
        for_each_offset(grading.lattice, -1, 1, [&](const LatticeIndex& offset) {
            const LatticeIndex other = scaled_sum(node, 1, offset, scale);
            is_halved = is_halved &&
                        (scale_of(other, grading.steps) == grading.steps || grading.nodes.contains(other));
        });
        if (is_halved) centres.insert(node);
    }
    return centres;
}

/// The centre of the largest cube around a point that is not halved yet, if it can be.
std::optional<LatticeIndex> find_whole_cube(const Grading& grading, const IndexSet& halved,
                                            const Point& point_mm) {
    const CellLattice& lattice = grading.lattice;
    LatticeIndex place = {};
    for (int axis = 0; axis < lattice.dimension; ++axis)
        place[axis] = std::clamp(static_cast<int>((point_mm[axis] - lattice.origin_mm[axis]) /
                                                  lattice.step_mm[axis] * grading.steps),
                                 0, lattice.cells[axis] * grading.steps - 1);
    for (int half = grading.steps / 2; half > 0; half /= 2) {
        LatticeIndex centre = {};
        for (int axis = 0; axis < lattice.dimension; ++axis)
            centre[axis] = (place[axis] & -(2 * half)) + half;
        if (!halved.contains(centre)) return centre;
    }
    return std::nullopt;
}

}  // namespace

void Grading::divide(const LatticeIndex& low, int side, int parts) {
    for_each_offset(lattice, 0, parts, [&](const LatticeIndex& offset) {
        add_graded_node(scaled_sum(low, 1, offset, side / parts), *this);
    });
}

bool grade_by_errors(Grading& grading, const FittedMesh& mesh, std::span<const float> errors, double factor,
                     std::size_t most_nodes) {
    const double total = std::accumulate(errors.begin(), errors.end(), 0.0);
    const IndexSet halved = find_halved(grading);
    std::unordered_map<LatticeIndex, double, LatticeIndexHash> shares;
    for (std::size_t at = 0; at < errors.size(); ++at) {
        if (errors[at] * static_cast<double>(errors.size()) < 0.1 * total) continue;
        if (const auto cube =
                find_whole_cube(grading, halved, mesh.centre_mm(mesh.nodes_of(mesh.elements[at]))))
            shares[*cube] += errors[at] / total;
    }
    std::vector<std::pair<double, LatticeIndex>> worst;
    worst.reserve(shares.size());
    for (const auto& [centre, share] : shares) worst.emplace_back(share, centre);
    std::ranges::sort(worst, std::greater());
    // Halving a cube removes half of its error at an edge, and more elsewhere.
    double share_left = std::min(0.8, 1.7 * (1 - 1 / factor));
    const std::size_t before = grading.nodes.size();
    for (auto cube = worst.begin();
         cube != worst.end() && share_left > 0 && grading.nodes.size() < most_nodes; ++cube) {
        const auto& [share, centre] = *cube;
        const int half = scale_of(centre, grading.steps);
        // A tiny feature holds much of the error in few cubes. Those skip some rounds.
        const int parts = share * factor > 0.4 ? 8 : share * factor > 0.04 ? 4 : 2;
        grading.divide(scaled_sum(centre, 1, {1, 1, grading.lattice.dimension - 2}, -half), 2 * half,
                       std::min(parts, 2 * half));
        share_left -= share;
    }
    return grading.nodes.size() > before;
}

}  // namespace tecido
