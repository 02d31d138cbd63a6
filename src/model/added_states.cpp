#include "model/added_states.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/structure.hpp"

namespace tecido {

namespace {

constexpr double creation_per_cm2_ms = 200;
constexpr double steepness_per_mV2 = 6.25e-5;
constexpr double resealing_power = 2.46;
constexpr double resting_pores_per_cm2 = 1.5e5;
constexpr double highest_physiological_mV = 150;

/// In mS. The published quotient is 0/0 at three voltages, which this form takes apart.
Expr pore_conductance(Expr voltage_mV) {
    constexpr double open_mS = std::numbers::pi * 13 * 5e-7 / 4;  // 13 mS/cm in a membrane of 5 nm
    constexpr double barrier = 5.25;
    constexpr double entrance = 0.15;
    constexpr double thermal_mV = 26.714;
    // It is even in the voltage, and flat near 0.
    const Expr drive = make(Op::max, make(Op::abs, voltage_mV) * (1 / thermal_mV), voltage_mV.number(0.01));
    const Expr reduced = make(Op::min, drive, drive.number(60));
    const auto resistance = [&](double sign) {
        return make(Op::exprel, reduced * (sign * entrance) + barrier) * barrier + 1;
    };
    const Expr backwards = make(Op::exp, -reduced);
    return (1 - backwards) * open_mS / (resistance(-1) - backwards * resistance(1));
}

}  // namespace

void add_electroporation(Model& model) {
    const NodeId zero = model.graph.constant(0).id;
    model.variables.push_back({.name = pores_name,
                               .file = model.source,
                               .unit = parse_unit("1/cm^2"),
                               .definition = zero,
                               .initial = zero});
}

void write_electroporation(Ode& ode, int pores) {
    auto& [graph, rates] = ode.rates;
    const Expr voltage_mV = graph.input(CellInputs::voltage);
    const Expr step_ms = graph.input(ode.inputs.step());
    const Expr density = graph.input(pores);
    const Expr exponent = make(Op::min, voltage_mV * voltage_mV * steepness_per_mV2, graph.constant(60));
    const Expr excess = make(Op::exp, exponent) +
                        -std::exp(steepness_per_mV2 * highest_physiological_mV * highest_physiological_mV);
    const Expr creation = make(Op::max, excess, graph.constant(0)) * creation_per_cm2_ms;
    const Expr resealing =
        make(Op::exp, exponent * (1 - resealing_power)) * (creation_per_cm2_ms / resting_pores_per_cm2);
    const Expr each_mS = pore_conductance(voltage_mV);
    // New pores lower the voltage that makes them, within far less than a step. Both rates are therefore
    // their means over the step, which keeps a shock of any strength stable.
    const Expr feedback =
        make(Op::max, exponent * each_mS * creation * step_ms * step_ms * 2, graph.constant(1e-3));
    const Expr damping = make(Op::log, feedback + 1) / feedback;
    rates[pores] = (creation * damping - resealing * density).id;
    if (ode.holds_voltage()) return;
    const Expr leak_per_ms = each_mS * density;  // at 1 uF/cm^2
    rates[CellInputs::voltage] =
        (graph.at(rates[CellInputs::voltage]) - leak_per_ms * voltage_mV / (leak_per_ms * step_ms + 1)).id;
}

Function limit_gate_voltages(Function rates, const Ode& ode) {
    constexpr double limit_mV = 300;
    if (std::ranges::count(ode.state_names, pores_name) == 0) return rates;
    const Graph given = rates.graph;
    Graph& graph = rates.graph;
    const Expr limited_mV =
        make(Op::max, make(Op::min, graph.input(CellInputs::voltage), graph.constant(limit_mV)),
             graph.constant(-limit_mV));
    const Structure structure = analyse_structure(rates, ode.inputs);
    std::vector<std::vector<int>> channels = structure.chains;
    for (const int gate : structure.gates) channels.push_back({gate});
    std::set<int> limited;
    for (const std::vector<int>& states : channels) {
        if (structure.driven_by_voltage(states)) limited.insert(states.begin(), states.end());
    }
    for (const int state : limited) {
        if (ode.state_names[state] == pores_name) continue;
        NodeId& rate = rates.outputs[state];
        rate = substitute(given, rate, graph, [&](int input) {
                   return input == CellInputs::voltage ? limited_mV : graph.input(input);
               }).id;
    }
    return rates;
}

void add_integral(Model& model, const Place& place, const Function& rate, const Unit& unit) {
    const Unit ms = parse_unit("ms");
    const Unit& time = model.time ? model.variables[*model.time].unit : ms;
    const Expr per_ms = substitute(rate.graph, rate.outputs[0], model.graph,
                                   [&](int input) { return model.graph.input(input); });
    const NodeId definition = (per_ms * (time.converts_to(ms) ? conversion_factor(time, ms) : 1)).id;
    model.variables.push_back({.name = place.key,
                               .line = place.line,
                               .file = place.file,
                               .unit = unit,
                               .definition = definition,
                               .initial = model.graph.constant(0).id,
                               .is_integral = true});
}

}  // namespace tecido
