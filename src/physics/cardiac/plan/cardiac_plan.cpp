#include "physics/cardiac/plan/cardiac_plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"

namespace tecido {

namespace {

/// Steps in an upstroke, for an error in velocity of about 1%.
constexpr double steps_per_upstroke = 12;
/// For the shape of the action potential alone.
constexpr double timed_steps_per_upstroke = 3;
constexpr double longest_automatic_step_ms = 0.1;

/// The largest of 1, 2 and 5 times a power of ten that is no more than a value.
double round_down(double value) {
    const double decade = std::pow(10.0, std::floor(std::log10(value)));
    return decade * (value >= 5 * decade ? 5 : value >= 2 * decade ? 2 : 1);
}

/// The largest product of the step and diffusion's fastest rate. Forward Euler is stable up
/// to 2, but a checkerboard must still decay when the membrane's own conductance adds to that.
double diffusion_margin(const std::vector<CellPlan>& cells, double step_ms) {
    double stiffness = 0;
    for (const CellPlan& plan : cells)
        stiffness = std::max(stiffness, plan.analysis.survey.stiffness(CellInputs::voltage));
    return std::clamp(1.9 - stiffness * step_ms, 1.0, 1.5);
}

double shortest_upstroke_ms(const std::vector<CellPlan>& cells) {
    double shortest = std::numeric_limits<double>::infinity();
    for (const CellPlan& plan : cells) shortest = std::min(shortest, plan.analysis.survey.upstroke_ms());
    return shortest;
}

DiffusionOperator assemble(Discretisation& inside, const DiffusionSettings& settings) {
    if (!settings.fourth_order)
        return settings.resolves_fronts ? inside.assemble_for_fronts() : inside.assemble();
    std::optional<DiffusionOperator> rates = inside.assemble_fourth_order();
    if (!rates)
        throw InputError(*settings.fourth_order,
                         "it needs voxels whose fibres and sheets lie along x, y or z. Remove it; "
                         "the default resolution serves any fibres.");
    return std::move(*rates);
}

/// Plans diffusion in a space, and any local steps.
void plan_steps(CardiacPlan& plan, const CardiacProblem& problem, const Geometry& geometry,
                Discretisation& space, DiffusionOperator rates, const Scope& scope,
                std::optional<double> lagging_rate_per_ms = {}) {
    const StepLimits limits{plan.step_ms, diffusion_margin(plan.cells, plan.step_ms), lagging_rate_per_ms};
    DiffusionSettings settings = problem.diffusion;
    if (lagging_rate_per_ms) settings.scheme = DiffusionScheme::explicit_stages;
    plan.diffusion =
        plan_diffusion(space, std::move(rates), geometry, plan.step_ms, limits.short_reach, settings, scope);
    if (plan.front.strength > 0) plan.front_rates = space.assemble_front_couplings();
    if (problem.local_steps)
        plan.local_steps = plan_local_steps(plan.cells, plan.diffusion, limits, plan.beats.amplitude_mV,
                                            *problem.local_steps, scope);
    if (!plan.diffusion.is_implicit())
        plan.diffusion.rates.allow_halving(plan.diffusion.rates.fastest_rate_per_ms);
}

/// Plans a bidomain's steps with its spaces in series, if it may have such. It then takes the inside's rates.
bool plan_in_series(CardiacPlan& plan, const CardiacProblem& problem, const Geometry& geometry,
                    const OtherSpaces& others, DiffusionOperator& inside_rates, const Scope& scope) {
    const bool is_only_shown = problem.extracellular.value().is_only_shown;
    if (!is_only_shown && (!problem.extracellular->may_be_spared || !problem.local_steps ||
                           inside_rates.fastest_rate_per_ms * plan.step_ms > 2))
        return false;
    const std::unique_ptr<Discretisation> space = others.in_series();
    DiffusionOperator rates = assemble(*space, problem.diffusion);
    const double lagging_per_ms = std::max(0.0, inside_rates.fastest_rate_per_ms - rates.fastest_rate_per_ms);
    plan_steps(plan, problem, geometry, *space, std::move(rates), scope,
               is_only_shown ? std::nullopt : std::optional(lagging_per_ms));
    if (!is_only_shown && !plan.local_steps) return false;
    if (plan.front.strength > 0) plan.front.strength = 1;
    if (!plan.diffusion.is_implicit()) plan.diffusion.masses = masses_of(*space, geometry, scope.own);
    // Without local steps, no tolerance applies, and any change of V is solved for.
    const std::optional<LocalStepPlan>& local = plan.local_steps;
    plan.extracellular.value().sparing = {.inside_rates = std::move(inside_rates),
                                          .tolerance_mV = local ? local->tolerance * local->amplitude_mV : 0,
                                          .lead = local && local->short_steps > 1 ? 0.5 : 0,
                                          .is_only_shown = is_only_shown};
    return true;
}

void compile_cells(CardiacPlan& plan) {
    const std::optional<LocalStepPlan>& local = plan.local_steps;
    if (local) plan.step_ms = local->step_ms;
    for (CellPlan& cells : plan.cells) {
        cells.program = compile_cell(cells.kind, cells.analysis,
                                     local ? local->short_step_ms() : plan.step_ms, plan.compiler);
        if (local)
            cells.long_program = compile_long_cell(cells.kind, cells.analysis, cells.program,
                                                   local->longest_ms(), plan.compiler);
    }
}

}  // namespace

double short_step_for(double upstroke_ms) {
    return round_down(std::min(longest_automatic_step_ms, upstroke_ms / steps_per_upstroke));
}

double timed_step_for(double upstroke_ms) {
    // Launches bind such runs, so it is the longest that divides the usual local step.
    constexpr double local_step_ms = 0.25;
    return local_step_ms / std::ceil(local_step_ms / std::min(longest_automatic_step_ms,
                                                              upstroke_ms / timed_steps_per_upstroke));
}

CardiacPlan plan_cardiac(const CardiacProblem& problem, const Geometry& geometry, const MaterialMap& map,
                         Discretisation& inside, const OtherSpaces* others, const Scope& scope) {
    CardiacPlan plan{.front = problem.front,
                     .compiler = problem.compiler,
                     .prepacing = problem.prepacing,
                     .beats = problem.beats};
    const auto has_cells = [&](Slot slot) { return others == nullptr || inside.has_cells(slot); };
    const auto cells_of = [&](Slot slot) { return problem.cells_of_zone[map.zones.zone_of(slot)]; };
    for (int kind = 0; kind < std::ssize(problem.cells); ++kind) {
        CellLayout layout(geometry,
                          [&](Slot slot) { return cells_of(slot).kind == kind && has_cells(slot); });
        if (layout.cells() == 0) continue;
        plan.cells.push_back(plan_cells(
            problem.cells[kind], std::move(layout), [&](Slot slot) { return cells_of(slot).variant; },
            geometry, problem.compiler));
    }
    if (plan.cells.empty())
        throw InputError({.key = "region"}, "all is bath or scar, so no tissue is left. Make them smaller.");
    plan.stimuli = locate_stimuli(problem.stimuli, geometry, map, has_cells);
    if (plan.prepacing) plan.prepacing->tissue_pulse = first_pulse(plan.stimuli);
    // A map from another run refuses the nodes that it lacks.
    if (plan.prepacing && plan.prepacing->activation_ms)
        geometry.for_each_batch([&](const SiteBatch& batch) {
            static_cast<void>(plan.prepacing->activation_ms->at(batch.sites));
        });

    describe_beats(plan.cells, plan.beats);
    for (const CellPlan& cells : plan.cells) plan.rests.emplace_back(cells);
    const double upstroke_ms = shortest_upstroke_ms(plan.cells);
    plan.step_ms = problem.step_ms.value_or(problem.is_timed ? timed_step_for(upstroke_ms)
                                                             : short_step_for(upstroke_ms));
    if (!problem.is_timed && plan.step_ms > upstroke_ms / 5) {
        warn(fmt::format(
            "time.step is {} ms, but the cells' upstroke takes {:.2g} ms. The run is stable, but waves "
            "will be several percent off, or more. Lower the step, or set it to \"auto\".",
            plan.step_ms, upstroke_ms));
    }

    DiffusionOperator rates = assemble(inside, problem.diffusion);
    if (others == nullptr) {
        plan.ecg = weigh_voltages(problem.ecg, geometry, inside, rates, scope.own);
        plan_steps(plan, problem, geometry, inside, std::move(rates), scope);
    } else {
        plan.ecg = find_electrode_nodes(problem.ecg, geometry);
        plan.extracellular =
            plan_extracellular(problem.extracellular.value(), geometry, inside, rates, others->outside,
                               assemble(others->outside, problem.diffusion), plan.step_ms, scope);
        for (Slot slot = 0; slot < geometry.numbering().owned; ++slot)
            plan.bath_nodes += geometry.is_used(slot) && !has_cells(slot) ? 1 : 0;
        if (!plan_in_series(plan, problem, geometry, *others, rates, scope))
            plan_steps(plan, problem, geometry, inside, std::move(rates), scope);
    }
    if (plan.diffusion.is_implicit() &&
        std::ranges::any_of(plan.cells, [](const CellPlan& cells) { return cells.kind.ode.holds_voltage(); }))
        throw InputError({.key = "model.hold"},
                         "the voltage can be held only with explicit diffusion. Use a monodomain, and set "
                         "method.diffusion = \"explicit\".");
    compile_cells(plan);
    return plan;
}

double CardiacPlan::device_bytes(const Numbering& numbering, const VectorShape& shape,
                                 const Scope& scope) const {
    const auto scalar = static_cast<double>(scalar_bytes(precision()));
    // Two voltages and the stimulus.
    double bytes = scalar * (3.0 * numbering.owned + 4.0 * numbering.ghosts_each_side) +
                   diffusion.device_bytes(numbering, precision()) +
                   BeatMaps::device_bytes(numbering.owned, precision(), beats);
    bytes += scalar * numbering.owned * ecg.arrays() +
             (extracellular ? extracellular->device_bytes(precision()) : 0);
    if (front_rates) bytes += front_rates->device_bytes(precision());
    if (local_steps) {
        const double stiff =
            scope.team.reduce(static_cast<double>(local_steps->stiff_slots.size()), std::plus());
        bytes += scalar * (1.0 * numbering.owned * local_steps->arrays() + 4 * stiff);
        for (const CellPlan& each : shape.lanes == 1 ? cells : std::span<const CellPlan>())
            bytes += scalar * local_steps->packed_cells(each.layout.cells()) * each.program.words();
    }
    // Each rank has only its own weights.
    double weights = diffusion.rates.arms == NeighbourWeights::sparse
                         ? 0
                         : static_cast<double>(diffusion.rates.weights.size());
    for (const LevelPlan& level :
         extracellular ? std::span(extracellular->elliptic.levels) : std::span<const LevelPlan>())
        weights += static_cast<double>(level.couplings.weights.size() + level.prolongation.weights.size() +
                                       level.restriction.weights.size());
    bytes += scalar * (scope.team.reduce(weights, std::plus()) - weights);
    for (const CellPlan& each : cells) bytes += each.device_bytes(shape);
    for (const StimulusSites& sites : stimuli) {
        bytes += static_cast<double>(sites.slots.size() * sizeof(Slot)) +
                 scalar * static_cast<double>(sites.values.size()) +
                 (scalar + sizeof(double)) * static_cast<double>(sites.delays_ms.size());
    }
    return bytes;
}

}  // namespace tecido
