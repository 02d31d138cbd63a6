#pragma once

namespace tecido {

struct MlpgSettings {
    bool is_radial = false;  ///< RPIM, in place of MLS
    int support = 0;         ///< nodes in a support
    double penalty = 1e6;    ///< of MLS, over k / spacing

    static constexpr int most_support = 80;
    /// A user's own points may be less even than a lattice's.
    static int usual_support(int dimension, bool are_own_points) {
        return (dimension == 2 ? 14 : 30) + (are_own_points ? 8 : 0);
    }
    /// Two more than the terms of a quadratic.
    static int least_support(int dimension) { return 4 * dimension; }
};

}  // namespace tecido
