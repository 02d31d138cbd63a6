#include "linalg/general_solver.hpp"

#include <algorithm>

#include "linalg/general/krylov.hpp"
#include "linalg/general/scaled_system.hpp"

namespace tecido {

namespace {

using general::Outcome;
using general::Values;

constexpr std::array methods = {general::bicg, general::cgs, general::bicgstab, general::ibicgstab};

constexpr int most_restarts = 10;
/// One run is trusted to reduce its residual by this much; recurrences part from the truth beyond it.
constexpr double deepest_reduction = 1e-13;
/// A run that claims its goal, and leaves more of the true residual than this, has met the limit of rounding.
constexpr double stalled_share = 0.5;

}  // namespace

struct GeneralSolver::Workings {
    Part part;
    GeneralSettings settings;
    general::Toolkit tools;
    std::optional<general::ScaledSystem> system;
};

GeneralSolver::GeneralSolver(const Part& part, const GeneralSettings& settings)
    : workings_(std::make_unique<Workings>(Workings{part, settings, {part.device, settings.has_multigrid}})) {
}

GeneralSolver::~GeneralSolver() = default;

void GeneralSolver::set_matrix(const DeviceMatrix& matrix) {
    const KrylovMethod method = workings_->settings.method;
    workings_->system.emplace(workings_->tools, workings_->part, matrix, workings_->settings.has_multigrid,
                              method == KrylovMethod::bicg || method == KrylovMethod::ibicgstab);
}

GeneralReport GeneralSolver::solve(const Values& right_side, const Values& solution) {
    const GeneralSettings& settings = workings_->settings;
    const general::ScaledSystem& system = workings_->system.value();
    const general::VectorSpace space(workings_->tools, system.share(), system.rows());
    const auto [b, x, r, shadow] = space.vectors<4>();
    system.scale(right_side, b);
    space.set(solution, {});
    const double size = std::sqrt(space.dot(b, b));
    const Share whole(system.share().part(), Precision::full, system.share().own(), {0, system.rows()});
    if (size == 0) {
        whole.exchange(solution.data());
        return {.converged = true};
    }
    if (!std::isfinite(size)) return {.broke_down = true, .residual = 1};

    const auto true_residual = [&](const Values& of) {
        system.multiply(of, r);
        space.set(r, {{1, b}, {-1, r}});
        return std::sqrt(space.dot(r, r)) / size;
    };
    // A residual that lies only in rows of given potential would break each method down at once.
    space.set(solution, {{1, system.preconditioned(b)}});
    GeneralReport report{.residual = true_residual(solution)};
    report.converged = report.residual <= settings.tolerance;
    for (; !report.converged; ++report.restarts) {
        if (report.restarts == 0) {
            space.set(shadow, {{1 / (size * report.residual), r}});
        } else {
            space.randomise(shadow, report.restarts);
        }
        space.set(x, {});
        general::KrylovRun run{
            .space = space,
            .apply = std::bind_front(&general::ScaledSystem::apply, &system),
            .apply_transposed = std::bind_front(&general::ScaledSystem::apply_transposed, &system),
            .x = x,
            .r = r,
            .shadow = shadow,
            .start = size * report.residual,
            .goal = size * std::max(settings.tolerance, deepest_reduction * report.residual),
            .most_iterations = settings.most_iterations - report.iterations};
        const Outcome outcome = methods.at(static_cast<std::size_t>(settings.method))(run);
        report.iterations += run.iterations;

        space.set(x, {{1, solution}, {1, system.preconditioned(x)}});
        const double residual = true_residual(x);
        const bool has_progressed =
            residual < (outcome == Outcome::broke_down ? 1 : stalled_share) * report.residual;
        if (residual < report.residual) {
            space.set(solution, {{1, x}});
            report.residual = residual;
        }
        report.converged = report.residual <= settings.tolerance;
        report.broke_down = !report.converged && outcome == Outcome::broke_down;
        // After a first breakdown, another shadow is worth a try.
        const bool may_go_on = has_progressed || (report.broke_down && report.restarts == 0);
        if (!has_progressed && may_go_on) true_residual(solution);
        if (report.converged || !may_go_on || report.iterations >= settings.most_iterations ||
            report.restarts == most_restarts)
            break;
    }
    whole.exchange(solution.data());
    return report;
}

std::vector<int> GeneralSolver::level_sizes() const {
    return workings_->system ? workings_->system->level_sizes() : std::vector<int>();
}

double GeneralSolver::device_bytes(double rows, double entries) { return 300 * rows + 40 * entries; }

}  // namespace tecido
