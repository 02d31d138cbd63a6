#include "physics/species/species_plan.hpp"

#include <algorithm>
#include <numeric>

namespace tecido {

namespace {

/// The greatest share that a unit coefficient takes from a node.
double unit_outflow(const DiffusionOperator& weights) {
    if (weights.arms != NeighbourWeights::sparse) return weights.fastest_rate_per_ms / 2;
    double greatest = 0;
    std::vector<SparseMatrix::Entry> row;
    for (Slot slot = 0; slot < weights.slots(); ++slot) {
        row.clear();
        weights.append_row(slot, 1, row);
        double outflow = 0;
        for (const auto& entry : row)
            outflow += std::max(entry.value, -kernel::antidiffusion_reach * entry.value);
        greatest = std::max(greatest, outflow);
    }
    return greatest;
}

void plan_reactions(SpeciesPlan& plan, const Geometry& geometry, const CompilerOptions& options) {
    CellKind kind{.ode = plan.problem.ode};
    std::vector<double> typical;
    for (const Patchwork& parameter : plan.problem.parameters) {
        if (!parameter.uniform_value()) {
            kind.varying_parameters.push_back(static_cast<int>(typical.size()));
            plan.fields.emplace_back(parameter, 1);
        }
        typical.push_back(parameter.range(geometry, plan.zones).highest);
    }
    plan.typical_inputs = kind.inputs = kind.ode.initial_inputs(typical);
    plan.program = compile_rates(kind, options);
    std::ranges::copy(plan.program.uniforms, std::back_inserter(plan.typical_inputs));
    if (plan.program.words() > most_species_words)
        throw InputError({.key = "model"}, "{} parameters vary in space, and the limit is {}. Use fewer.",
                         plan.fields.size(), most_species_words - plan.species());
}

void plan_flows(SpeciesPlan& plan, const Geometry& geometry) {
    const double outflow_per_mm2 = unit_outflow(plan.weights);
    plan.outflow_per_ms.resize(plan.species());
    for (const Movement& movement : plan.problem.movements) {
        const Patchwork& coefficient = movement.coefficient_mm2_per_ms;
        const auto [lowest, highest] = coefficient.range(geometry, plan.zones, !movement.attractant);
        const double scale = std::max(-lowest, highest);
        if (!(scale > 0)) continue;
        const bool varies = !coefficient.uniform_value();
        plan.flows.push_back({movement.species, movement.attractant.value_or(-1),
                              varies ? static_cast<int>(plan.fields.size()) : -1,
                              !varies && highest < 0 ? -1 : 1});
        plan.scales_mm2_per_ms.push_back(scale);
        if (varies) plan.fields.emplace_back(coefficient, 1 / scale);
        if (!movement.attractant) plan.outflow_per_ms[movement.species] = scale * outflow_per_mm2;
    }
    if (plan.flows.size() > kernel::most_flows) {
        throw InputError({.key = "species"},
                         "there are {} terms of diffusion and chemotaxis, and the limit is {}. Use fewer.",
                         plan.flows.size(), kernel::most_flows);
    }
}

}  // namespace

double SpeciesPlan::diffusion_limit_ms() const { return 1 / std::ranges::max(outflow_per_ms); }

double SpeciesPlan::device_bytes(const Numbering& numbering) const {
    const auto rows =
        static_cast<double>(fields.size() + (volumes.values.empty() ? 0 : 1)) + species_copies * species();
    return rows * numbering.owned * static_cast<double>(scalar_bytes(precision())) +
           weights.device_bytes(precision()) +
           (1.0 + std::ranges::max(mask_rows)) * numbering.segments() * sizeof(unsigned short);
}

SpeciesPlan plan_species(SpeciesProblem problem, const Geometry& geometry, Zones zones, Discretisation& unit,
                         bool tempers_slivers, const CompilerOptions& options) {
    SpeciesPlan plan{std::move(problem), std::move(zones),
                     tempers_slivers ? unit.assemble_tempered() : unit.assemble()};
    if (plan.species() > kernel::most_species) {
        throw InputError({plan.problem.ode.source},
                         "the model has {} states, and the limit for species is {}. Use a smaller one.",
                         plan.species(), kernel::most_species);
    }
    if (plan.weights.arms == NeighbourWeights::sparse) {
        plan.has_negative_weights =
            std::ranges::any_of(plan.weights.weights, [](double weight) { return weight < 0; });
        plan.volumes = masses_of(unit, geometry, Scope::whole(geometry).own);
        const double mean = std::reduce(plan.volumes.values.begin(), plan.volumes.values.end()) /
                            static_cast<double>(geometry.nodes());
        for (double& volume : plan.volumes.values) volume /= mean;
    }
    plan_reactions(plan, geometry, options);
    plan_flows(plan, geometry);
    for (int species = 0, rows = 0; species < plan.species(); ++species) {
        plan.mask_rows.push_back(std::ranges::count(plan.problem.is_held[species], true) > 0 ? ++rows : 0);
        plan.initial_ranges.push_back(plan.problem.initial[species].range(geometry, plan.zones));
    }
    return plan;
}

}  // namespace tecido
