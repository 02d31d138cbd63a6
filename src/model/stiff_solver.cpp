#include "model/stiff_solver.hpp"

#include <Eigen/LU>
#include <cmath>
#include <numbers>

namespace tecido {

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Steps this short are taken whatever their error, to get across a jump in the equations.
constexpr double shortest_step_ms = 1e-5;

VectorXd outputs_of_lane(Interpreter& interpreter, int count, int lane) {
    VectorXd values(count);
    for (int index = 0; index < count; ++index) values[index] = interpreter.output(index)[lane];
    return values;
}

}  // namespace

StiffSolver::StiffSolver(const Function& rates, const CellInputs& layout, std::vector<double> inputs,
                         double tolerance)
    : interpreter_(rates, layout.count(), layout.states + 1),
      layout_(layout),
      inputs_(std::move(inputs)),
      largest_(layout.states, 1e-9),
      tolerance_(tolerance) {}

bool StiffSolver::advance(double duration_ms, double stimulus_A_per_F,
                          const std::function<void(const CellSample&)>& observe, int most_steps) {
    constexpr double gamma = 1 / (2 + std::numbers::sqrt2);
    const int n = layout_.states;
    Eigen::Map<VectorXd> state(inputs_.data(), n);
    Eigen::Map<VectorXd> largest(largest_.data(), n);
    double& time_ms = inputs_[layout_.time()];
    inputs_[layout_.stimulus()] = stimulus_A_per_F;
    const auto rates_at = [&](const VectorXd& at, double at_ms) {
        for (int index = 0; index < n; ++index) interpreter_.input(index)[0] = at[index];
        interpreter_.input(layout_.time())[0] = at_ms;
        interpreter_.run(1);
        return outputs_of_lane(interpreter_, n, 0);
    };

    double step_ms = 0.01;
    for (double left_ms = duration_ms; left_ms > 0;) {
        if (most_steps-- == 0) return false;
        largest = largest.cwiseMax(state.cwiseAbs());
        const VectorXd scale = state.cwiseAbs() + 0.01 * largest;
        const VectorXd nudge = 1e-7 * scale.cwiseMax(1e-6);
        interpreter_.set_inputs(inputs_);
        for (int index = 0; index < n; ++index) interpreter_.input(index)[index + 1] += nudge[index];
        interpreter_.run();
        const VectorXd f0 = outputs_of_lane(interpreter_, n, 0);
        MatrixXd jacobian(n, n);
        for (int index = 0; index < n; ++index) {
            jacobian.col(index) = (outputs_of_lane(interpreter_, n, index + 1) - f0) / nudge[index];
        }
        if (!jacobian.allFinite()) return false;

        for (;;) {
            const double h = std::min(step_ms, left_ms);
            const Eigen::PartialPivLU<MatrixXd> lu(MatrixXd::Identity(n, n) - h * gamma * jacobian);
            const VectorXd k1 = lu.solve(f0);
            const VectorXd f1 = rates_at(state + 0.5 * h * k1, time_ms + 0.5 * h);
            const VectorXd k2 = lu.solve(f1 - k1) + k1;
            const VectorXd f2 = rates_at(state + h * k2, time_ms + h);
            const VectorXd k3 = lu.solve(f2 - (6 + std::numbers::sqrt2) * (k2 - f1) - 2 * (k1 - f0));
            const VectorXd errors =
                (h / 6 * (k1 - 2 * k2 + k3)).cwiseQuotient(scale.cwiseMax(1e-6)) / tolerance_;
            const double error = errors.allFinite() ? errors.lpNorm<Eigen::Infinity>() : 1e9;
            step_ms = std::max(shortest_step_ms, h * std::clamp(0.8 / std::cbrt(error), 0.2, 4.0));
            if (error > 1 && h > shortest_step_ms) continue;
            if (!errors.allFinite()) return false;
            if (observe) {
                const VectorXd relaxation = -jacobian.diagonal();
                observe({h, inputs_, {f0.begin(), f0.end()}, {relaxation.begin(), relaxation.end()}});
            }
            state += h * k2;
            time_ms += h;
            left_ms -= h;
            break;
        }
    }
    return true;
}

}  // namespace tecido
