#pragma once

namespace tecido {

struct MlpgSettings {
    bool is_radial = false;  ///< RPIM, in place of MLS
    int support = 0;         ///< nodes in a support
    double penalty = 1e6;    ///< of MLS, over k / spacing

    static constexpr int most_support = 80;
    static int usual_support(int dimension) { return dimension == 2 ? 14 : 30; }
    /// Two more than the terms of a quadratic.
    static int least_support(int dimension) { return 4 * dimension; }
};

}  // namespace tecido
