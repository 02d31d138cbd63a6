#include "linalg/general_solver.hpp"

#include <algorithm>

#include "linalg/krylov/krylov.hpp"
#include "linalg/multigrid/general.hpp"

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

/// A matrix A, with its rows divided by their diagonals, and M, which is a cycle of multigrid or the
/// identity. The methods see A M, so their residual is that of A.
struct GeneralSolver::System {
    general::RowTools tools;
    general::VectorSpace::Kernels vector_kernels =
        load_kernels(tools.device, Precision::full, general::VectorSpace::Kernels());
    general::MultigridKernels multigrid_kernels;

    std::optional<Share> share;
    DeviceMatrix matrix;
    Values diagonal;
    DeviceMatrix transposed_matrix;  ///< scaled already
    std::optional<general::Hierarchy> multigrid;
    general::Hierarchy transposed_multigrid;
    Values between;

    /// Runs one of the kernels for scaled rows.
    void run(const Kernel<kernel::ScaledRowArguments>& stage, const DeviceMatrix& rows,
             const Values& divisors, const Values& vector, const Values& result) const {
        stage.run({general::view_of(rows), divisors.data(), vector.data(), result.data()}, share->own(),
                  general::row_cost);
    }

    /// Multiplies by A.
    void multiply(const Values& vector, const Values& result) const {
        share->exchange(vector.data());
        run(tools.kernels.multiply_scaled_row, matrix, diagonal, vector, result);
    }

    /// M times the vector. The next cycle overwrites the result.
    [[nodiscard]] Values preconditioned(const Values& vector) const {
        if (multigrid) cycle(multigrid_kernels, *multigrid, vector, between);
        return multigrid ? between : vector;
    }

    /// Multiplies by the transpose of A M.
    void apply_transposed(const Values& vector, const Values& result) const {
        share->exchange(vector.data());
        run(tools.kernels.multiply_scaled_row, transposed_matrix, {}, vector, multigrid ? between : result);
        if (multigrid) cycle(multigrid_kernels, transposed_multigrid, between, result);
    }
};

GeneralSolver::GeneralSolver(const Part& part, const GeneralSettings& settings)
    : part_(part), settings_(settings), system_(std::make_unique<System>(System{{part.device}})) {
    if (settings.has_multigrid) system_->multigrid_kernels.load(part.device, Precision::full);
}

GeneralSolver::~GeneralSolver() = default;

void GeneralSolver::set_matrix(const DeviceMatrix& matrix) {
    const bool needs_transpose =
        settings_.method == KrylovMethod::bicg || settings_.method == KrylovMethod::ibicgstab;
    System& system = *system_;
    const general::RowTools& tools = system.tools;
    const Share& share = system.share.emplace(share_rows(tools, part_, matrix));
    system.matrix = matrix;
    system.diagonal = Values(tools.device, matrix.rows());
    system.run(tools.kernels.find_row_divisor, matrix, {}, {}, system.diagonal);
    share.exchange(system.diagonal.data());
    if (needs_transpose)
        system.transposed_matrix = transposed(tools, general::widened(share, matrix), system.diagonal);
    if (!settings_.has_multigrid) return;
    system.multigrid = coarsen(tools, system.multigrid_kernels, share, matrix, system.diagonal,
                               settings_.most_inverted_rows);
    if (needs_transpose) system.transposed_multigrid = transposed(tools, *system.multigrid);
    system.between = Values(tools.device, matrix.rows());
}

GeneralReport GeneralSolver::solve(const Values& right_side, const Values& solution) {
    const System& system = *system_;
    const Share& share = system.share.value();
    const general::VectorSpace space(system.vector_kernels, share.part(), share.own(), system.matrix.rows());
    const auto [b, x, r, shadow] = space.vectors<4>();
    system.run(system.tools.kernels.divide_row, system.matrix, system.diagonal, right_side, b);
    space.set(solution, {});
    const double size = std::sqrt(space.dot(b, b));
    const Share whole(share.part(), Precision::full, share.own(), {0, system.matrix.rows()});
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
    report.converged = report.residual <= settings_.tolerance;
    for (; !report.converged; ++report.restarts) {
        if (report.restarts == 0) {
            space.set(shadow, {{1 / (size * report.residual), r}});
        } else {
            space.randomise(shadow, report.restarts);
        }
        space.set(x, {});
        general::KrylovRun run{
            .space = space,
            .apply = [&](const Values& vector,
                         const Values& image) { system.multiply(system.preconditioned(vector), image); },
            .apply_transposed = std::bind_front(&System::apply_transposed, &system),
            .x = x,
            .r = r,
            .shadow = shadow,
            .start = size * report.residual,
            .goal = size * std::max(settings_.tolerance, deepest_reduction * report.residual),
            .most_iterations = settings_.most_iterations - report.iterations};
        const Outcome outcome = methods.at(static_cast<std::size_t>(settings_.method))(run);
        report.iterations += run.iterations;

        space.set(x, {{1, solution}, {1, system.preconditioned(x)}});
        const double residual = true_residual(x);
        const bool has_progressed =
            residual < (outcome == Outcome::broke_down ? 1 : stalled_share) * report.residual;
        if (residual < report.residual) {
            space.set(solution, {{1, x}});
            report.residual = residual;
        }
        report.converged = report.residual <= settings_.tolerance;
        report.broke_down = !report.converged && outcome == Outcome::broke_down;
        // After a first breakdown, another shadow is worth a try.
        const bool may_go_on = has_progressed || (report.broke_down && report.restarts == 0);
        if (!has_progressed && may_go_on) true_residual(solution);
        if (report.converged || !may_go_on || report.iterations >= settings_.most_iterations ||
            report.restarts == most_restarts)
            break;
    }
    whole.exchange(solution.data());
    return report;
}

void GeneralSolver::precondition(const Values& vector, const Values& scales, const Values& inverse_scales,
                                 const Values& result) const {
    const System& system = *system_;
    system.run(system.tools.kernels.divide_row, system.matrix, scales, vector, result);
    system.run(system.tools.kernels.divide_row, system.matrix, inverse_scales, system.preconditioned(result),
               result);
}

std::vector<int> GeneralSolver::level_sizes() const {
    if (!system_->share) return {};
    if (!system_->multigrid) return {system_->matrix.rows()};
    std::vector<int> sizes(system_->multigrid->levels.size());
    std::ranges::transform(system_->multigrid->levels, sizes.begin(),
                           [](const auto& level) { return level.matrix.rows(); });
    return sizes;
}

double GeneralSolver::device_bytes(double rows, double entries) { return 300 * rows + 40 * entries; }

}  // namespace tecido
