#include "discretize/lattice_links.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

/// Four lattice vectors that add up to zero, of which any three are a basis.
using Superbase = std::array<Voxel, 4>;
/// Two members of a superbase, and then the other two.
constexpr std::array<std::array<int, 4>, 6> pairs_of_superbase = {
    {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}, {1, 2, 0, 3}, {1, 3, 0, 2}, {2, 3, 0, 1}}};

/// With the axes that a grid lacks cut loose.
Tensor within_grid(Tensor tensor, int dimension) {
    const double trace = tensor.trace();
    for (int row = 0; row < 3; ++row) {
        if (row >= dimension) tensor(row, row) = trace;
        for (int column = 0; column < row; ++column) {
            if (row >= dimension) tensor(row, column) = 0;
        }
    }
    return tensor;
}

LatticeLink link_along(Voxel offset, double conductivity_S_per_m, int dimension) {
    if (offset < Voxel{}) offset = {-offset[0], -offset[1], -offset[2]};
    const bool leaves_grid =
        std::any_of(offset.begin() + dimension, offset.end(), [](int step) { return step != 0; });
    return {offset, leaves_grid ? 0 : conductivity_S_per_m};
}

Voxel normal_to(const Voxel& a, const Voxel& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

bool has_allowed_steps(const Superbase& base) {
    return std::ranges::all_of(pairs_of_superbase, [&](const std::array<int, 4>& pair) {
        return std::ranges::all_of(normal_to(base[pair[0]], base[pair[1]]),
                                   [](int step) { return std::abs(step) <= longest_link_step; });
    });
}

}  // namespace

LatticeLinks short_links(const Tensor& tensor, int dimension) {
    LatticeLinks links;
    for (int axis = 0; axis < 3; ++axis) {
        const int next = (axis + 1) % 3;
        links[axis].offset[axis] = links[3 + axis].offset[std::min(axis, next)] = 1;
        links[3 + axis].offset[std::max(axis, next)] = tensor(axis, next) < 0 ? -1 : 1;
    }
    for (LatticeLink& link : links) link.conductivity_S_per_m = short_link(tensor, link.offset, dimension);
    return links;
}

LatticeLinks selling_links(const Tensor& tensor, int dimension) {
    const Tensor own = within_grid(tensor, dimension);
    const double negligible = negligible_coupling * own.trace();
    Superbase base = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, -1, -1}}};
    // Each exchange lowers the sum of the members' squares, so this ends.
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const auto& [first, second, third, fourth] : pairs_of_superbase) {
            if (own.between(base[first], base[second]) <= negligible) continue;
            Superbase next = base;
            for (int axis = 0; axis < 3; ++axis) {
                next[third][axis] += base[first][axis];
                next[fourth][axis] += base[first][axis];
                next[first][axis] *= -1;
            }
            if (!has_allowed_steps(next)) continue;
            base = next;
            has_changed = true;
        }
    }
    LatticeLinks links;
    std::ranges::transform(pairs_of_superbase, links.begin(), [&](const std::array<int, 4>& pair) {
        const double conductivity = -own.between(base[pair[0]], base[pair[1]]);
        return link_along(normal_to(base[pair[2]], base[pair[3]]),
                          conductivity > negligible ? conductivity : 0, dimension);
    });
    return links;
}

}  // namespace tecido
