#include "physics/potential/solved_potential.hpp"

#include "base/host.hpp"
#include "base/log.hpp"

namespace tecido {

namespace {

// A solve that rounding stops below these needs no warning, or is still worth having.
constexpr double good_residual = 1e-8;
constexpr double usable_residual = 1e-6;

std::optional<RunFailure> check_convergence(const GeneralReport& report, const PotentialCase& settings) {
    if (report.converged) return std::nullopt;
    const GeneralSettings& solver = settings.solver;
    const bool is_out_of_iterations = report.iterations >= solver.most_iterations;
    const std::string cause =
        fmt::format("{} {} after {} iterations, at a true residual of {:.2g}, above the tolerance of {:g}.",
                    krylov_names.at(static_cast<std::size_t>(solver.method)),
                    report.broke_down      ? "broke down"
                    : is_out_of_iterations ? "stopped"
                                           : "met the limit of rounding",
                    report.iterations, report.residual, solver.tolerance);
    if (!is_out_of_iterations && report.residual < usable_residual) {
        if (report.residual > good_residual) warn(cause);
        return std::nullopt;
    }
    return RunFailure{
        0, cause,
        !solver.has_multigrid ? "Set solver.preconditioner = \"algebraic\", or raise solver.max_iterations."
        : solver.method != KrylovMethod::bicgstab ? "Set solver.method = \"bicgstab\"."
        : settings.meshless ? "Raise solver.max_iterations or method.support, or use more even points."
                            : "Raise solver.max_iterations or solver.tolerance.",
        false};
}

}  // namespace

SolvedPotential::SolvedPotential(std::unique_ptr<GeneralSolver> compiled, const PotentialSystem& system,
                                 const PotentialCase& source, const Part& part)
    : settings(source), conditions(system.conditions()), solver(std::move(compiled)) {
    Stopwatch stage;
    const auto end_stage = [&] {
        part.device.synchronize();
        return std::exchange(stage, {}).elapsed_s();
    };
    driven.emplace(*solver, part, system, settings.boundaries);
    preconditioner_s = end_stage();
    solve(conditions);
    iterations_s = end_stage();
}

bool SolvedPotential::solve(FacetConditions& given) {
    return driven->solve(given, [&](const GeneralReport& last) {
        report.iterations += last.iterations;
        report.restarts += last.restarts;
        report.residual = std::max(report.residual, last.residual);
        failure = check_convergence(last, settings);
        return !failure;
    });
}

}  // namespace tecido
