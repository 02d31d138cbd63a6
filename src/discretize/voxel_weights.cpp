#include "discretize/voxel_weights.hpp"

namespace tecido {

namespace {

using Step = std::array<int, 3>;

Step moved(Step step, int axis, int by) {
    step[axis] += by;
    return step;
}

/// The energy of one corner is the sum of form(a, b) d_a d_b, where d_a is the difference in V from
/// `voxel` to its neighbour on axis a in the direction of `signs`.
Tensor corner_form(const Block<const Coefficients*>& block, const Step& voxel, const Step& signs,
                   int dimension) {
    const Tensor& own = block[voxel]->conductivity_S_per_m;
    Tensor tensor = own;
    std::array<double, 3> gradient_per_difference = {};
    for (int axis = 0; axis < dimension; ++axis) {
        const Coefficients* neighbour = block[moved(voxel, axis, signs[axis])];
        const double beyond = neighbour == nullptr ? 0 : neighbour->conductivity_S_per_m(axis, axis);
        if (beyond > 0) {
            // In series, each half voxel takes a share of the difference; this gives the harmonic mean.
            gradient_per_difference[axis] = signs[axis] * 2 * beyond / (own(axis, axis) + beyond);
        } else if (const Tensor before = tensor; before(axis, axis) > 0) {
            // No current through the wall: eliminate this part of the gradient (a Schur complement).
            for (int a = 0; a < dimension; ++a) {
                for (int b = a; b < dimension; ++b)
                    tensor(a, b) -= before(a, axis) * before(b, axis) / before(axis, axis);
            }
        }
    }
    Tensor form;
    for (int a = 0; a < dimension; ++a) {
        for (int b = a; b < dimension; ++b) {
            form(a, b) =
                tensor(a, b) * gradient_per_difference[a] * gradient_per_difference[b] / (1 << dimension);
        }
    }
    return form;
}

}  // namespace

Block<double> voxel_couplings(const Block<const Coefficients*>& block, int dimension) {
    Block<double> couplings;
    const Step centre = {};
    for (int corner = 0; corner < 1 << dimension; ++corner) {
        const Step signs = {(corner & 1) * 2 - 1, (corner & 2) - 1, (corner & 4) / 2 - 1};
        const Tensor own = corner_form(block, centre, signs, dimension);
        for (int a = 0; a < dimension; ++a) {
            const Step face = moved(centre, a, signs[a]);
            if (block[face] == nullptr) continue;
            // The neighbour's corner at the same point also holds this voxel, and couples it to the
            // neighbour and to the voxels beside that.
            const Tensor other = corner_form(block, face, moved(signs, a, -2 * signs[a]), dimension);
            for (int b = 0; b < dimension; ++b) {
                couplings[face] += own(a, b) + other(a, b);
                if (b != a) couplings[moved(face, b, signs[b])] -= other(a, b);
            }
        }
    }
    return couplings;
}

}  // namespace tecido
