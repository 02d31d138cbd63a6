#include "physics/cardiac/plan/diffusion_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/quantile.hpp"
#include "physics/cardiac/tissue/fixed_stepper.hpp"
#include "physics/cardiac/tissue/implicit_stepper.hpp"

namespace tecido {

double stages_for(double product, double single_reach) {
    return product <= single_reach ? 1 : std::max(2.0, std::ceil(std::sqrt(2 * product + 4.25) - 1.5));
}

namespace {

constexpr double most_stages = 2000;
/// What an implicit step costs, in explicit stages.
constexpr double stages_a_solve = 25;
constexpr double stages_an_iteration = 3;

/// The largest product of step and rate at which stages still damp the fastest modes well.
double reach_of(int stages, double single_reach) {
    return stages == 1 ? single_reach : stages * (stages + 3.0) / 2 - 1;
}

/// About twice the rate of a middling node.
double usual_rate_per_ms(const DiffusionOperator& rates, const Sites& nodes, IndexRange slots) {
    std::vector<double> sample;
    for (Slot slot = slots.begin; slot < slots.end; slot += 1 + slots.size() / 20000) {
        if (nodes.is_used(slot)) sample.push_back(2 * rates.row_sum(slot));
    }
    return quantile(sample, 0.5).value_or(rates.fastest_rate_per_ms);
}

/// The fewest stages, with the softened operator if one needs fewer than the plain.
std::pair<double, std::optional<DiffusionOperator>> fewest_stages(const Discretisation& discretisation,
                                                                  double rate_per_ms, double step_ms,
                                                                  double single_reach) {
    const double plain = stages_for(step_ms * rate_per_ms, single_reach);
    for (int fewer = 1; fewer < std::min(plain, most_stages); fewer += 1 + fewer / 4) {
        if (std::optional<DiffusionOperator> soft =
                discretisation.soften(reach_of(fewer, single_reach) / step_ms))
            return {fewer, std::move(soft)};
    }
    return {plain, std::nullopt};
}

}  // namespace

DiffusionPlan plan_diffusion(const Discretisation& discretisation, DiffusionOperator rates,
                             const Sites& nodes, double step_ms, double single_reach,
                             const DiffusionSettings& settings, const Scope& scope) {
    DiffusionPlan plan{.rates = std::move(rates), .scheme = settings.scheme, .solver = settings.solver};
    const bool is_automatic = settings.scheme == DiffusionScheme::automatic;
    if (is_automatic || !plan.is_implicit()) {
        if (const double usual =
                stages_for(step_ms * scope.team.reduce(usual_rate_per_ms(plan.rates, nodes, scope.own),
                                                       std::ranges::min),
                           single_reach);
            !(usual <= most_stages)) {
            throw InputError(
                {.key = "geometry"},
                "diffusion would need {:.3g} stages in each step. Check the units of the lengths, "
                "the conductivities and the capacitances.",
                usual);
        }
        auto [stages, softened] =
            fewest_stages(discretisation, plan.rates.fastest_rate_per_ms, step_ms, single_reach);
        if (!is_automatic && stages > most_stages) {
            throw InputError({.key = "method.diffusion"},
                             "the stiffest part of the tissue would need {:.3g} stages in each step. Set "
                             "this to \"auto\".",
                             stages);
        }
        const auto solve_is_cheaper = [&](double explicit_stages) {
            const auto affordable =
                static_cast<int>((explicit_stages - stages_a_solve) / stages_an_iteration);
            return affordable > 0 &&
                   trial_iterations(plan.rates, masses_of(discretisation, nodes, scope.own), step_ms,
                                    settings.solver.tolerance, affordable, scope.team);
        };
        if (!is_automatic || (stages <= most_stages && !solve_is_cheaper(stages))) {
            if (softened) plan.rates = std::move(*softened);
            plan.scheme = DiffusionScheme::explicit_stages;
            plan.stages = static_cast<int>(stages);
            return plan;
        }
        plan.scheme = DiffusionScheme::backward_euler;
    }
    plan.masses = masses_of(discretisation, nodes, scope.own);
    std::vector<double>& masses = plan.masses.values;
    const double mean = scope.team.reduce(std::accumulate(masses.begin(), masses.end(), 0.0), std::plus()) /
                        nodes.numbering().owned;
    for (double& mass : masses) mass /= mean;
    return plan;
}

double DiffusionPlan::device_bytes(const Numbering& numbering, Precision precision) const {
    const int arrays = is_implicit() ? ImplicitStepper::vectors : FixedStepper::vectors(stages);
    return rates.device_bytes(precision) + static_cast<double>(scalar_bytes(precision)) * arrays *
                                               (numbering.owned + 2.0 * numbering.ghosts_each_side);
}

std::string DiffusionPlan::name() const {
    return !is_implicit()                              ? "explicit"
           : scheme == DiffusionScheme::backward_euler ? "backward-euler"
                                                       : "crank-nicolson";
}

}  // namespace tecido
