#include "physics/diffusion_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "physics/explicit_diffusion.hpp"
#include "physics/implicit_diffusion.hpp"

namespace tecido {

namespace {

constexpr double most_stages = 2000;

/// The largest product of step and rate at which stages still damp the fastest modes well.
double reach_of(int stages, double single_reach) {
    return stages == 1 ? single_reach : stages * (stages + 3.0) / 2 - 1;
}

double stages_for(double product, double single_reach) {
    return product <= single_reach ? 1 : std::max(2.0, std::ceil(std::sqrt(2 * product + 4.25) - 1.5));
}

/// About twice the rate of a node that nine in ten are no faster than.
double bulk_rate_per_ms(const DiffusionOperator& rates, const Sites& nodes) {
    std::vector<double> sample;
    const Numbering numbering = nodes.numbering();
    for (Slot slot = 0; slot < numbering.owned; slot += 1 + numbering.owned / 20000) {
        if (nodes.is_used(slot)) sample.push_back(2 * rates.row_sum(slot));
    }
    if (sample.empty()) return rates.fastest_rate_per_ms;
    const auto chosen = sample.begin() + std::ssize(sample) * 9 / 10;
    std::ranges::nth_element(sample, chosen);
    return *chosen;
}

}  // namespace

DiffusionPlan plan_diffusion(const Discretisation& discretisation, DiffusionOperator rates,
                             const Sites& nodes, double step_ms, double single_reach,
                             const DiffusionSettings& settings) {
    DiffusionPlan plan{.rates = std::move(rates), .scheme = settings.scheme, .solver = settings.solver};
    const bool is_automatic = settings.scheme == DiffusionScheme::automatic;
    if (is_automatic || !plan.is_implicit()) {
        const double bulk_stages = stages_for(step_ms * bulk_rate_per_ms(plan.rates, nodes), single_reach);
        if (!(bulk_stages <= most_stages)) {
            throw InputError(
                {.key = "geometry"},
                "diffusion would need {:.3g} stages in each step. Check the units of the lengths, "
                "the conductivities and the capacitances.",
                bulk_stages);
        }
        // An iteration costs about three stages, and a solve takes as many as the bulk has stages, and ten
        // more.
        const double affordable = is_automatic ? 3 * (bulk_stages + 10) : most_stages;
        double stages = stages_for(step_ms * plan.rates.fastest_rate_per_ms, single_reach);
        for (int fewer = 1; fewer < std::min(stages, affordable); fewer += 1 + fewer / 4) {
            if (std::optional<DiffusionOperator> soft =
                    discretisation.soften(reach_of(fewer, single_reach) / step_ms)) {
                plan.rates = std::move(*soft);
                stages = fewer;
            }
        }
        if (stages <= affordable) {
            plan.scheme = DiffusionScheme::explicit_stages;
            plan.stages = static_cast<int>(stages);
            return plan;
        }
        if (!is_automatic) {
            throw InputError({.key = "method.diffusion"},
                             "the stiffest part of the tissue would need {:.3g} stages in each step. Set "
                             "this to \"auto\".",
                             stages);
        }
        plan.scheme = DiffusionScheme::backward_euler;
    }
    plan.masses = masses_of(discretisation, nodes);
    const double mean = std::accumulate(plan.masses.begin(), plan.masses.end(), 0.0) /
                        static_cast<double>(plan.masses.size());
    for (double& mass : plan.masses) mass /= mean;
    return plan;
}

double DiffusionPlan::device_bytes(const Numbering& numbering, Precision precision) const {
    const int arrays = is_implicit() ? ImplicitDiffusion::vectors : ExplicitDiffusion::vectors(stages);
    return rates.device_bytes(precision) + static_cast<double>(scalar_bytes(precision)) * arrays *
                                               (numbering.owned + 2.0 * numbering.ghosts_each_side);
}

std::string DiffusionPlan::name() const {
    return !is_implicit()                              ? "explicit"
           : scheme == DiffusionScheme::backward_euler ? "backward-euler"
                                                       : "crank-nicolson";
}

}  // namespace tecido
