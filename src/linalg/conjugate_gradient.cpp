#include "linalg/conjugate_gradient.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

ConjugateGradient::ConjugateGradient(Device& device, Precision precision, Kernel update,
                                     std::span<const double> inverse_diagonal, std::size_t margin)
    : device_(device),
      update_(std::move(update)),
      items_(static_cast<int>(inverse_diagonal.size()) / device.shape(precision).lanes),
      inverse_diagonal_(device, precision, inverse_diagonal),
      solution_(device, precision, inverse_diagonal.size()),
      residual_(device, precision, inverse_diagonal.size()),
      preconditioned_(device, precision, inverse_diagonal.size(), margin),
      product_(device, precision, inverse_diagonal.size()),
      direction_(device, precision, inverse_diagonal.size()),
      direction_product_(device, precision, inverse_diagonal.size()),
      state_(device.allocate(sizeof(kernel::CgState))) {}

SolveReport ConjugateGradient::solve(const Multiply& multiply, const SolverSettings& settings,
                                     double negligible) {
    kernel::CgData data{.solution = solution_.data(),
                        .residual = residual_.data(),
                        .preconditioned = preconditioned_.data(),
                        .product = product_.data(),
                        .direction = direction_.data(),
                        .direction_product = direction_product_.data(),
                        .inverse_diagonal = inverse_diagonal_.data(),
                        .state = reinterpret_cast<kernel::CgState*>(state_.get()),
                        .relative_norm = settings.tolerance * settings.tolerance,
                        .absolute_norm = negligible};
    kernel::CgState state = {};
    int queued = -1;
    // On a CPU asking costs nothing.
    for (int goal = device_.is_gpu() ? last_iterations_ + 1 : 0;
         state.status == kernel::cg_running && queued < settings.most_iterations;
         goal += device_.is_gpu() ? 2 + goal / 8 : 1) {
        for (; queued < std::min(goal, settings.most_iterations); ++queued) {
            data.is_first = queued < 0 ? 1 : 0;
            update_(&data, {.items = items_, .cost = 16});
            multiply(data, {.items = items_, .cost = 32, .sums = true});
        }
        device_.download(&state, state_.get(), sizeof state);
    }
    last_iterations_ = std::min(state.iterations, queued);
    counts_ = {counts_.solves + 1, counts_.total + last_iterations_,
               std::max(counts_.most, last_iterations_)};
    return {state.status == kernel::cg_converged, last_iterations_, std::sqrt(state.norm / state.first_norm)};
}

}  // namespace tecido
