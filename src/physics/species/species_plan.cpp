#include "physics/species/species_plan.hpp"

#include <algorithm>

#include "physics/species/linearisation.hpp"
#include "physics/species/species_case.hpp"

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

/// Whether a product of three such values would leave the range of a float.
bool is_beyond_floats(const Patchwork::Range& range) {
    const double size = std::max(-range.lowest, range.highest);
    return size > 0 && (size < 1e-11 || size > 1e12);
}

void plan_reactions(SpeciesPlan& plan, const Geometry& geometry, const SpeciesCase& settings) {
    plan.kind.ode = plan.problem.ode;
    std::vector<double> typical;
    std::vector<Patchwork::Range> ranges = plan.initial_ranges;
    for (const Patchwork& parameter : plan.problem.parameters) {
        const std::optional<double> uniform = parameter.uniform_value();
        if (!uniform) {
            plan.kind.varying_parameters.push_back(static_cast<int>(typical.size()));
            plan.fields.emplace_back(parameter, 1);
            ranges.push_back(parameter.range(geometry, plan.zones));
        }
        typical.push_back(uniform.value_or(ranges.back().highest));
    }
    if (ranges.size() > most_species_words)
        throw InputError({.key = "model"}, "{} parameters vary in space, and the limit is {}. Use fewer.",
                         plan.fields.size(), most_species_words - plan.species());
    plan.kind.inputs = plan.kind.ode.initial_inputs(typical);
    CompilerOptions options = settings.method.compiler;
    if (std::ranges::any_of(plan.initial_ranges, is_beyond_floats)) options.precision = Precision::full;
    plan.compile(options);
    plan.growth_per_ms = settings.step_ms
                             ? std::vector<double>(plan.species())
                             : find_growth_per_ms(plan.program, plan.typical_inputs, ranges, settings.end_ms);
}

void add_flow(SpeciesPlan& plan, const Movement& movement, const Geometry& geometry,
              std::span<const double> outflows_per_mm2) {
    kernel::Flow flow{.kind = movement.kind,
                      .species = movement.species,
                      .attractant = movement.attractant,
                      .field = -1,
                      .formula = movement.formula.value_or(-1),
                      .sign = 1,
                      .links = movement.links,
                      .slopes = -1};
    double scale = flow.kind == kernel::Flow::carriage ? movement.period : 1;
    if (!movement.formula) {
        const bool diffuses = flow.kind == kernel::Flow::diffusion;
        const Patchwork& coefficient = movement.coefficient_mm2_per_ms;
        const auto [lowest, highest] = coefficient.range(geometry, plan.zones, diffuses);
        scale = std::max(-lowest, highest);
        if (!(scale > 0)) return;
        if (!coefficient.uniform_value()) {
            flow.field = static_cast<int>(plan.fields.size());
            plan.fields.emplace_back(coefficient, 1 / scale);
        } else if (highest < 0) {
            flow.sign = -1;
        }
        if (diffuses) plan.outflow_per_ms[flow.species] = scale * outflows_per_mm2[flow.links];
    }
    plan.flows.push_back(flow);
    plan.flow_scales.push_back(scale);
}

/// For the flows of one species. Taxis needs no limiter if diffusion has the same links.
void choose_drift(SpeciesPlan& plan, std::span<kernel::Flow> flows, bool is_upwind) {
    const auto drifts =
        flows.size() - std::ranges::count(flows, kernel::Flow::diffusion, &kernel::Flow::kind);
    if (drifts == 0) return;
    kernel::Flow& last = flows[drifts - 1];
    last.ends_drift = true;
    const bool is_carried = std::ranges::count(flows, kernel::Flow::carriage, &kernel::Flow::kind) > 0;
    if (is_upwind && !is_carried) return;
    if (!is_carried && drifts < flows.size() && flows.back().links == last.links) {
        flows.back().is_fitted = true;
    } else {
        last.slopes = std::exchange(plan.slope_rows, plan.slope_rows + 2);
    }
}

void plan_flows(SpeciesPlan& plan, const Geometry& geometry, bool is_upwind) {
    std::vector<double> outflows_per_mm2(plan.links.size());
    std::ranges::transform(plan.links, outflows_per_mm2.begin(), unit_outflow);
    plan.outflow_per_ms.resize(plan.species());
    std::ranges::stable_partition(plan.problem.movements,
                                  [](const Movement& each) { return each.kind != kernel::Flow::diffusion; });
    for (int species = 0; species < plan.species(); ++species) {
        const std::size_t first = plan.flows.size();
        for (const Movement& movement : plan.problem.movements) {
            if (movement.species == species) add_flow(plan, movement, geometry, outflows_per_mm2);
        }
        choose_drift(plan, std::span(plan.flows).subspan(first), is_upwind);
    }
    if (plan.flows.size() > kernel::most_flows) {
        throw InputError({.key = "species"},
                         "there are {} terms of diffusion, chemotaxis and velocity, and the limit is {}. Use "
                         "fewer.",
                         plan.flows.size(), kernel::most_flows);
    }
}

}  // namespace

bool SpeciesPlan::has_formula_flows() const {
    return std::ranges::any_of(
        flows, [&](const kernel::Flow& flow) { return flow.formula >= 0 || flow.attractant >= species(); });
}

IndexRange SpeciesPlan::reach_of(IndexRange slots) const {
    IndexRange reach = slots;
    for (const DiffusionOperator& weights : links) reach = reach.around(weights.reach_of(slots));
    return reach;
}

double SpeciesPlan::diffusion_limit_ms() const { return 1 / std::ranges::max(outflow_per_ms); }

double SpeciesPlan::device_bytes(const Numbering& numbering) const {
    const double all_rows = static_cast<double>(fields.size() + (volumes.values.empty() ? 0 : 1)) +
                            slope_rows + species_copies * rows();
    double bytes = all_rows * numbering.owned * static_cast<double>(scalar_bytes(precision())) +
                   (1.0 + std::ranges::max(mask_rows)) * numbering.segments() * sizeof(unsigned short);
    for (const DiffusionOperator& weights : links) bytes += weights.device_bytes(precision());
    return bytes;
}

void SpeciesPlan::compile(const CompilerOptions& options) {
    program = compile_rates(kind, options);
    typical_inputs = kind.inputs;
    std::ranges::copy(program.uniforms, std::back_inserter(typical_inputs));
}

SpeciesPlan plan_species(SpeciesProblem problem, SpeciesLinks links, const Geometry& geometry, Zones zones,
                         const SpeciesCase& settings) {
    SpeciesPlan plan{std::move(links), std::move(problem), std::move(zones)};
    plan.has_negative_weights = std::ranges::any_of(plan.links, [](const DiffusionOperator& weights) {
        return std::ranges::any_of(weights.weights, [](double weight) { return weight < 0; });
    });
    for (int species = 0, rows = 0; species < plan.species(); ++species) {
        const std::map<Slot, double>& at_walls = plan.problem.held_by_walls[species];
        const bool is_held = std::ranges::count(plan.problem.is_held[species], true) > 0 || !at_walls.empty();
        plan.mask_rows.push_back(is_held ? ++rows : 0);
        Patchwork::Range range = plan.problem.initial[species].range(geometry, plan.zones);
        for (const auto& [slot, value] : at_walls)
            range = {std::min(range.lowest, value), std::max(range.highest, value)};
        plan.initial_ranges.push_back(range);
    }
    plan_reactions(plan, geometry, settings);
    plan_flows(plan, geometry, settings.is_upwind);
    return plan;
}

}  // namespace tecido
