#include <unordered_map>

#include "expr/interpreter.hpp"
#include "geometry/cloud/triangulation.hpp"
#include "geometry/fitted/cut_mesh.hpp"

namespace tecido {

namespace {

/// For each corner of the lattice, a hash of the outer surfaces' signs, whose last bit is set if it is
/// inside.
std::vector<unsigned> sign_corners(const CellLattice& corners, const ShapeSurfaces& surfaces) {
    constexpr int batch = 512;
    std::vector<unsigned> codes(corners.cell_count());
    parallel_ranges(std::ssize(codes), 8L * batch, [&](std::int64_t begin, std::int64_t end) {
        Interpreter inside(surfaces.inside, surfaces.outer_end, batch);
        for (std::int64_t first = begin; first < end; first += batch) {
            std::vector<Site> sites(std::min<std::int64_t>(batch, end - first));
            const std::span own = std::span(codes).subspan(first, sites.size());
            for (std::int64_t at = 0; at < std::ssize(sites); ++at)
                sites[at] = {corners.position_mm(corners.cell_at(first + at))};
            for (int surface = 0; surface < surfaces.outer_end; ++surface) {
                for (std::size_t at = 0; const double level : surfaces.surfaces[surface].at(sites)) {
                    inside.input(surface)[at] = level < 0 ? -1 : 1;
                    own[at] = own[at] * 1000003 + (level < 0 ? 2 : 0);
                    ++at;
                }
            }
            inside.run();
            for (std::size_t at = 0; at < own.size(); ++at) own[at] |= inside.output(0)[at] != 0 ? 1 : 0;
        }
    });
    return codes;
}

/// Makes the simplices of cells, in steps of the grading.
struct Bisector {
    using Corners = std::array<LatticeIndex, 4>;

    const CellLattice& lattice;
    int steps;
    const std::vector<int>& corner_nodes;
    const std::unordered_map<LatticeIndex, int, LatticeIndexHash>& added_nodes;
    CellLattice corners = lattice.of_corners();

    [[nodiscard]] int node_at(const LatticeIndex& index) const {
        if (((index[0] | index[1] | index[2]) & (steps - 1)) != 0) return added_nodes.at(index);
        return corner_nodes[corners.number_of({index[0] / steps, index[1] / steps, index[2] / steps})];
    }

    /// Maubach's rule: the edge from the first corner to that of the tag is halved.
    void bisect(Corners simplex, int tag, int cell, std::vector<FittedMesh::Element>& found) const {
        LatticeIndex middle = {};
        bool is_whole = tag > 0;
        for (int axis = 0; axis < 3 && is_whole; ++axis) {
            middle[axis] = (simplex[0][axis] + simplex[tag][axis]) / 2;
            is_whole = (simplex[0][axis] + simplex[tag][axis]) % 2 == 0;
        }
        if (!is_whole || !added_nodes.contains(middle)) {
            FittedMesh::Element& element = found.emplace_back(FittedMesh::Element{{}, cell});
            for (int corner = 0; corner <= lattice.dimension; ++corner)
                element.nodes[corner] = node_at(simplex[corner]);
            return;
        }
        Corners other = simplex;
        std::copy(simplex.begin() + 1, simplex.begin() + tag + 1, other.begin());
        simplex[tag] = other[tag] = middle;
        for (const Corners& half : {simplex, other})
            bisect(half, tag > 1 ? tag - 1 : lattice.dimension, cell, found);
    }

    void add_cell(int number, bool is_graded, std::vector<FittedMesh::Element>& found) const {
        LatticeIndex low = lattice.cell_at(number);
        for (int& part : low) part *= steps;
        std::array axes = {0, 1, 2};
        do {
            Corners simplex = {low};
            for (int corner = 1; corner <= lattice.dimension; ++corner) {
                simplex[corner] = simplex[corner - 1];
                simplex[corner][axes[corner - 1]] += steps;
            }
            bisect(simplex, is_graded ? lattice.dimension : 0, number, found);
        } while (std::next_permutation(axes.begin(), axes.begin() + lattice.dimension));
    }
};

}  // namespace

CutMesh::CutMesh(const ShapeSurfaces& surfaces, const Grading& grading)
    : FittedMesh{.lattice = grading.lattice} {
    const CellLattice corners = lattice.of_corners();
    const auto for_each_corner = [&](std::int64_t cell, const auto& visit) {
        const LatticeIndex low = lattice.cell_at(cell);
        for (int corner = 0; corner < 1 << lattice.dimension; ++corner)
            visit(corners.number_of(
                {low[0] + (corner & 1), low[1] + (corner >> 1 & 1), low[2] + (corner >> 2)}));
    };
    enum Use : char { unused, plain, graded };
    std::vector<Use> uses(lattice.cell_count());
    const std::vector<unsigned> codes = sign_corners(corners, surfaces);
    parallel_ranges(std::ssize(uses), 1 << 14, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t cell = begin; cell < end; ++cell) {
            const unsigned first = codes[corners.number_of(lattice.cell_at(cell))];
            for_each_corner(cell, [&](std::int64_t corner) {
                if (codes[corner] != first || first % 2 == 1) uses[cell] = plain;
            });
        }
    });
    std::vector<LatticeIndex> added(grading.nodes.begin(), grading.nodes.end());
    std::ranges::sort(added);
    std::unordered_map<LatticeIndex, int, LatticeIndexHash> added_nodes;
    for (const LatticeIndex& index : added) {
        added_nodes[index] = static_cast<int>(points_mm.size());
        points_mm.push_back(lattice.position_mm(index, 1.0 / grading.steps));
        const auto is_halfway = [&](int part) { return 2 * (part % grading.steps) == grading.steps; };
        if (std::ranges::count_if(index, is_halfway) == lattice.dimension)
            uses[lattice.number_of(
                {index[0] / grading.steps, index[1] / grading.steps, index[2] / grading.steps})] = graded;
    }
    std::vector<int> corner_nodes(corners.cell_count(), -1);
    for (std::int64_t cell = 0; cell < std::ssize(uses); ++cell) {
        if (uses[cell] == unused) continue;
        for_each_corner(cell, [&](std::int64_t corner) {
            if (corner_nodes[corner] >= 0) return;
            corner_nodes[corner] = static_cast<int>(points_mm.size());
            points_mm.push_back(lattice.position_mm(corners.cell_at(corner)));
        });
    }
    const Bisector bisector{lattice, grading.steps, corner_nodes, added_nodes};
    const auto add_cells = [&](std::int64_t begin, std::int64_t end, std::vector<Element>& found) {
        for (auto cell = static_cast<int>(begin); cell < end; ++cell) {
            if (uses[cell] != unused) bisector.add_cell(cell, uses[cell] == graded, found);
        }
    };
    constexpr int room_for_cuts = 3;
    elements = gather_ranges<Element>(std::ssize(uses), add_cells, room_for_cuts);
}

CutMesh::CutMesh(const PointCloud& cloud, const CellLattice& box)
    : FittedMesh{.lattice = box, .points_mm = cloud.points_mm} {
    double longest_mm = 0;
    for (const std::array<int, 4>& nodes : join_points(cloud)) {
        for (const int node : nodes_of(elements.emplace_back(Element{nodes})))
            longest_mm = std::max(longest_mm, length_of(difference(points_mm[node], points_mm[nodes[0]])));
    }
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        const double size_mm = box.cells[axis] * box.step_mm[axis];
        lattice.cells[axis] = static_cast<int>(std::clamp(size_mm / (2 * longest_mm), 1.0, 1000.0));
        lattice.step_mm[axis] = size_mm / lattice.cells[axis];
    }
    for (Element& element : elements)
        element.cell = static_cast<int>(lattice.number_of(lattice.cell_near(centre_mm(nodes_of(element)))));
    std::ranges::stable_sort(elements, {}, &Element::cell);
}

}  // namespace tecido
