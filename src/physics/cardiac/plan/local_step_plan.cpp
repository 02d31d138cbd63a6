#include "physics/cardiac/plan/local_step_plan.hpp"

#include <algorithm>
#include <cmath>

#include "case/pulse_train.hpp"
#include "physics/cardiac/kernels/arguments.hpp"

namespace tecido {

namespace {

/// Twice this doubles the error of APD90 in some models, and gains little.
constexpr double longest_span_ms = 0.7;
/// Of the step times the fastest rate. Forward Euler is stable up to 2.
constexpr double stable_reach = 1.9;
/// Of the step times the membrane's rate. A stiff node learns its cell's new rate a step late, and is stable
/// up to 0.5.
constexpr double stiff_reach = 0.4;

/// How quickly V relaxes wherever the survey's own solver could take long steps.
double calm_stiffness(const Survey& survey) {
    double highest = 0;
    for (const CellSample& sample : survey.samples) {
        if (sample.duration_ms > longest_span_ms)
            highest = std::max(highest, sample.relaxation[CellInputs::voltage]);
    }
    return highest;
}

/// The steps up to a limit that divide half a millisecond and some spans, and are worth cutting into short
/// ones. The longest is first.
std::vector<double> possible_steps_ms(double limit_ms, double short_step_ms,
                                      std::span<const double> spans_ms) {
    std::vector<double> steps_ms;
    for (int in_a_ms = 4; 1.5 * short_step_ms * in_a_ms <= 1; in_a_ms += in_a_ms < 10 ? 2 : 10) {
        const double step_ms = 1.0 / in_a_ms;
        const auto is_whole = [&](double span_ms) { return std::fmod(in_steps(span_ms, step_ms), 1) == 0; };
        if (step_ms <= limit_ms && std::ranges::all_of(spans_ms, is_whole)) steps_ms.push_back(step_ms);
    }
    return steps_ms;
}

/// Collective. Takes one of some longer steps, with the nodes that are stiff for it, if that is much cheaper.
void set_stiff_nodes_apart(LocalStepPlan& plan, DiffusionPlan& diffusion, std::span<const double> steps_ms,
                           double short_step_ms, double stiffness, const Scope& scope) {
    // Work is counted in calm steps of all nodes. A short step of the busy ones is about this much.
    constexpr double busy_work = 0.08;
    constexpr double least_gain = 1.5;
    const auto short_steps_in = [&](double step_ms) { return std::ceil(in_steps(step_ms, short_step_ms)); };
    const auto work_per_ms = [&](double step_ms, double stiff_share) {
        return (1 + short_steps_in(step_ms) * (busy_work + stiff_share)) / step_ms;
    };
    double least_work = (diffusion.stages + plan.short_steps * busy_work) / plan.step_ms / least_gain;
    if (steps_ms.empty() || work_per_ms(steps_ms[0], 0) > least_work) return;

    Slab<float> rates_per_ms(scope.own);
    for_each_row(scope.own, [&](Slot slot) {
        rates_per_ms[slot] = static_cast<float>(diffusion.rates.row_bound(slot));
    });
    const auto count_above = [&](double rate_per_ms) {
        const auto own =
            std::ranges::count_if(rates_per_ms.values, [&](float rate) { return rate > rate_per_ms; });
        return static_cast<double>(scope.team.reduce<std::int64_t>(own, std::plus()));
    };
    const double nodes = count_above(0);
    std::optional<double> best_ms;
    for (const double step_ms : steps_ms) {
        if (work_per_ms(step_ms, 0) > least_work) break;
        const double work = work_per_ms(step_ms, count_above(stable_reach / step_ms - stiffness) / nodes);
        if (!(work < least_work)) continue;
        least_work = work;
        best_ms = step_ms;
    }
    if (!best_ms) return;
    diffusion.stages = 1;
    plan.step_ms = *best_ms;
    plan.short_steps = static_cast<int>(short_steps_in(*best_ms));
    for (Slot slot = scope.own.begin; slot < scope.own.end; ++slot) {
        if (rates_per_ms[slot] > stable_reach / *best_ms - stiffness) plan.stiff_slots.push_back(slot);
    }
}

/// Collective.
void plan_strides(LocalStepPlan& plan, double rate_per_ms, const Scope& scope) {
    // The host must wait for the device to learn of rest, which would hold up a batch of small tissues.
    constexpr std::int64_t fewest_slots = 1 << 16;
    if (scope.team.reduce<std::int64_t>(scope.own.size(), std::plus()) < fewest_slots) return;
    plan.fastest_rate_per_ms = rate_per_ms;
    const int longest = 8 * plan.longest_period;
    // A stride pays once it has fewer stages than steps.
    plan.shortest_stride = std::max(4, plan.longest_period);
    while (plan.shortest_stride <= longest &&
           plan.stages_of_stride(plan.shortest_stride) >= plan.shortest_stride)
        plan.shortest_stride *= 2;
    if (plan.shortest_stride <= longest) plan.longest_stride = longest;
}

}  // namespace

std::optional<LocalStepPlan> plan_local_steps(std::span<const CellPlan> cells, DiffusionPlan& diffusion,
                                              const StepLimits& limits, double amplitude_mV,
                                              const LocalStepSettings& settings, const Scope& scope) {
    const auto fires = [](const CellPlan& plan) { return plan.analysis.survey.stimulus_A_per_F > 0; };
    // Between two updates of a cell, time would stand still for it, and a held V would follow its current.
    const auto needs_every_step = [](const CellPlan& plan) {
        return uses_input(plan.analysis.rates, plan.kind.ode.inputs.time()) || plan.kind.ode.holds_voltage();
    };
    if (diffusion.is_implicit() || std::ranges::none_of(cells, fires) ||
        std::ranges::any_of(cells, needs_every_step))
        return std::nullopt;
    double stiffness = 0;
    for (const CellPlan& plan : cells) stiffness = std::max(stiffness, calm_stiffness(plan.analysis.survey));
    const double span_ms = std::min(longest_span_ms, 0.9 / stiffness);
    const double rate_per_ms = diffusion.rates.fastest_rate_per_ms;
    const double lagging_per_ms = limits.lagging_rate_per_ms.value_or(0);
    if (span_ms < 4 * limits.short_step_ms ||
        (limits.lagging_rate_per_ms &&
         (rate_per_ms + lagging_per_ms + stiffness) * limits.short_step_ms > stable_reach))
        return std::nullopt;

    const auto steps_up_to = [&](double limit_ms) {
        return possible_steps_ms(std::min({limit_ms, span_ms, settings.longest_step_ms}),
                                 limits.short_step_ms, settings.whole_spans_ms);
    };
    // In a longer step the lagging part is extrapolated, and so counts twice.
    const std::vector<double> stable_ms =
        steps_up_to(stable_reach / (rate_per_ms + 2 * lagging_per_ms + stiffness));
    LocalStepPlan plan{.step_ms = stable_ms.empty() ? limits.short_step_ms : stable_ms[0],
                       .tolerance = settings.tolerance,
                       .amplitude_mV = amplitude_mV};
    plan.short_steps = static_cast<int>(std::ceil(in_steps(plan.step_ms, limits.short_step_ms)));
    if (!limits.lagging_rate_per_ms && diffusion.rates.softened_nodes == 0)
        set_stiff_nodes_apart(plan, diffusion, steps_up_to(stiff_reach / stiffness),
                              std::min(limits.short_step_ms, limits.short_reach / rate_per_ms), stiffness,
                              scope);
    while (2 * plan.longest_ms() <= span_ms && 2 * plan.longest_period < kernel::pace_radix)
        plan.longest_period *= 2;
    if (!limits.lagging_rate_per_ms) plan_strides(plan, rate_per_ms, scope);
    return plan;
}

}  // namespace tecido
