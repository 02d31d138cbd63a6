#pragma once

#include <functional>
#include <span>
#include <vector>

#include "expr/interpreter.hpp"
#include "model/ode.hpp"

namespace tecido {

/// A cell at one moment of a solution.
struct CellSample {
    double duration_ms = 0;          ///< until the next sample
    std::vector<double> inputs;      ///< in the order of CellInputs
    std::vector<double> rates;       ///< per ms
    std::vector<double> relaxation;  ///< minus the Jacobian's diagonal, per ms
};

/// Solves one cell in the interpreter with adaptive, L-stable steps: the Rosenbrock pair of order
/// 2(3) of Shampine and Reichelt (SIAM J. Sci. Comput. 18, 1997), with a Jacobian by differences.
class StiffSolver {
public:
    StiffSolver(const Function& rates, const CellInputs& layout, std::vector<double> inputs,
                double tolerance);

    /// Goes on for some time under a constant stimulus, showing `observe` the start of each step.
    /// Returns false if the solution stops being finite or needs more than `most_steps`.
    bool advance(double duration_ms, double stimulus_A_per_F,
                 const std::function<void(const CellSample&)>& observe = {}, int most_steps = 10'000'000);

    [[nodiscard]] const std::vector<double>& inputs() const { return inputs_; }

private:
    Interpreter interpreter_;
    CellInputs layout_;
    std::vector<double> inputs_;
    std::vector<double> largest_;  ///< the greatest size of each state so far
    double tolerance_;
};

}  // namespace tecido
