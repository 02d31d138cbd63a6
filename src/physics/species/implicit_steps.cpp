#include "physics/species/implicit_steps.hpp"

namespace tecido {

namespace {

// In the form that needs no product with J, stage i solves
// (1 - gamma h J) U_i = gamma h f(start + sum of shift_ij U_j) + sum of carry_ij U_j.
constexpr double ros_gamma = 0.435866521508459;
using RosRow = std::array<double, 4>;
constexpr RosRow ros_times = {0, 0.871733043016918, 0.7315799577888524, 1};
constexpr std::array<RosRow, 4> ros_shifts = {
    {{0, 0, 0, 0},
     {2, 0, 0, 0},
     {1.419217317455765, -0.2592322116729698, 0, 0},
     {4.184760482319161, -0.285192017355496, 2.294280360279042, 0}}};
constexpr std::array<RosRow, 4> ros_carries = {
    {{0, 0, 0, 0},
     {-2, 0, 0, 0},
     {-1.823996994774514, 0.1243056525667201, 0, 0},
     {-2.775676116302469, -2.961983662554789, 1.25097989505606, 0}}};
constexpr RosRow ros_weights = {4.184760482319162, -0.2851920173554956, 2.294280360279042, 1};
constexpr RosRow ros_errors = {0.2777499476582923, -1.403239895175999, 1.772630127667551, 0.5};

/// Of the tolerance, for the root mean square of a residual.
constexpr double residual_share = 1e-3;
constexpr int most_implicit_iterations = 2000;
/// A solve that needs more goes on with multigrid.
constexpr int most_plain_iterations = 25;
// In explicit stages.
constexpr double implicit_step_cost = 50;
constexpr double iteration_cost = 12;
constexpr double multigrid_cost = 500;
constexpr double cycled_iteration_cost = 40;

SpeciesPlan in_double_precision(SpeciesPlan plan) {
    plan.problem.recorded = 0;
    plan.compile({.precision = Precision::full});
    return plan;
}

int vector_size(const SpeciesState& state) { return state.plan().species() * state.share().own().size(); }

}  // namespace

ImplicitSteps::ImplicitSteps(const SpeciesState& other, const Geometry& geometry, double tolerance)
    : plan_(in_double_precision(other.plan())),
      kernels_(load_kernels(other.share().device(), Precision::full, ImplicitSpeciesKernels(plan_))),
      state_(other.share().part(), plan_, geometry, kernels_, {}),
      vector_kernels_(load_kernels(other.share().device(), Precision::full, general::VectorSpace::Kernels())),
      space_(vector_kernels_, other.share().part(), {0, vector_size(state_)}, vector_size(state_)),
      tolerance_(tolerance),
      residual_norm_(residual_share * tolerance * std::sqrt(static_cast<double>(geometry.nodes()))) {}

double ImplicitSteps::device_bytes(const SpeciesState& other) {
    const SpeciesPlan& plan = other.plan();
    const double slots = other.share().own().size();
    if (slots * plan.species() > 2e9) return HUGE_VAL;
    return 2 * plan.device_bytes({other.share().own().size()}) +
           (15.0 * sizeof(double) + GeneralSolver::device_bytes(1, 20)) * plan.species() * slots;
}

void ImplicitSteps::launch(const Kernel<kernel::LinearisedArguments>& work, const SpeciesState::Stage& stage,
                           const Values& given, const Values& result) {
    const IndexRange own = state_.share().own();
    work({state_.arguments_for(stage), given.data(), result.data(), own.begin, own.size()},
         state_.share().launch(state_.cost()));
}

void ImplicitSteps::add_multigrid(const SpeciesState::Stage& stage, Outcome& outcome) {
    if (!multigrid_) multigrid_.emplace(state_, kernels_);
    multigrid_->prepare(stage);
    outcome.is_hard = true;
    outcome.cost += multigrid_cost;
}

bool ImplicitSteps::solve(SpeciesState::Stage stage, const Values& vector, Outcome& outcome) {
    const Values& x = vectors_[5];
    const Values& shadow = vectors_[6];
    stage.from = stage.to;
    const auto apply = [&](const Values& given, const Values& image) {
        launch(kernels_.solve_nodes, stage, given, {});
        state_.exchange(stage.to);
        launch(kernels_.subtract_inflows, stage, given, image);
    };
    const auto preconditioned = [&](const Values& given) {
        if (outcome.is_hard) multigrid_->apply(given, vectors_[7]);
        return outcome.is_hard ? vectors_[7] : given;
    };
    // Each node by itself gives the first guess, which is exact if nothing moves.
    const Values& residual = vectors_[4];
    apply(vector, residual);
    space_.set(residual, {{1, vector}, {-1, residual}});
    const auto [squared_start, squared_size] = space_.dots({{residual, residual}, {vector, vector}});
    if (!std::isfinite(squared_start + squared_size)) return false;
    const double goal = std::max(residual_norm_, 1e-13 * std::sqrt(squared_size));
    double start = std::sqrt(squared_start);
    for (int restart = 0; start > goal; ++restart) {
        if (restart == 4) return false;
        space_.set(x, {});
        restart == 0 ? space_.set(shadow, {{1 / start, residual}}) : space_.randomise(shadow, restart);
        general::KrylovRun run{
            .space = space_,
            .apply = [&](const Values& given, const Values& image) { apply(preconditioned(given), image); },
            .x = x,
            .r = residual,
            .shadow = shadow,
            .start = start,
            .goal = goal,
            .most_iterations = outcome.is_hard ? most_implicit_iterations : most_plain_iterations};
        const bool is_slow = general::bicgstab(run) == general::Outcome::out_of_iterations;
        outcome.iterations += run.iterations;
        outcome.cost += run.iterations * (outcome.is_hard ? cycled_iteration_cost : iteration_cost);
        space_.set(vector, {{1, vector}, {1, preconditioned(x)}});
        start = std::sqrt(space_.dot(residual, residual));
        if ((is_slow && outcome.is_hard) || !std::isfinite(start)) return false;
        if (is_slow) add_multigrid(stage, outcome);
    }
    launch(kernels_.solve_nodes, stage, vector, vector);
    // What the solve has left over belongs to the totals of the species.
    space_.set(vector, {{1, vector}, {1, residual}});
    return true;
}

ImplicitSteps::Outcome ImplicitSteps::try_step(int from, int to, double time_ms, double step_ms,
                                               double least_error, bool is_hard) {
    const int work = species_copies - from - to;
    const Values& sum = vectors_[4];
    const auto combine = [&](const Values& result, const RosRow& factors) {
        space_.set(result, {{factors[0], vectors_[0]},
                            {factors[1], vectors_[1]},
                            {factors[2], vectors_[2]},
                            {factors[3], vectors_[3]}});
    };
    for (int index = 0; index < 4; ++index) space_.set(vectors_.at(index), {});
    const SpeciesState::Stage at_start{
        .from = from, .to = work, .time_ms = time_ms, .weight_ms = ros_gamma * step_ms, .start = from};
    Outcome outcome{.cost = implicit_step_cost};
    if (is_hard) add_multigrid(at_start, outcome);
    for (int index = 0; index < 4; ++index) {
        SpeciesState::Stage stage = at_start;
        if (index > 0) {
            combine(sum, ros_shifts.at(index));
            launch(kernels_.add_to_start, at_start, sum, {});
            state_.exchange(work);
            stage.from = work;
            stage.time_ms += ros_times.at(index) * step_ms;
        }
        state_.arguments_for(stage);
        state_.limit_slopes();
        const Values& own = vectors_.at(index);
        launch(kernels_.weigh_rates, stage, {}, own);
        RosRow carries = ros_carries.at(index);
        carries.at(index) = 1;
        combine(own, carries);
        if (!solve(at_start, own, outcome)) return outcome;
    }
    combine(sum, ros_weights);
    combine(vectors_[5], ros_errors);
    launch(kernels_.add_to_start,
           {.to = to,
            .time_ms = time_ms,
            .weight_ms = step_ms / 2,
            .start = from,
            .keep = tolerance_,
            .least_error = least_error},
           sum, vectors_[5]);
    state_.exchange(to);
    outcome.is_solved = true;
    return outcome;
}

}  // namespace tecido
