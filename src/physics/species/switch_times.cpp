#include "physics/species/switch_times.hpp"

#include "expr/interpreter.hpp"

namespace tecido {

namespace {

constexpr int first_samples = 4000;
constexpr std::size_t most_switches = 100'000;

/// Its outputs are constant but for their switches.
Function extract_switches(const SpeciesPlan& plan) {
    const Function& rates = plan.problem.ode.rates;
    const CellInputs& inputs = plan.problem.ode.inputs;
    const std::vector<bool> is_live = live_nodes(rates.graph, rates.outputs);
    const std::vector<bool> is_timed =
        nodes_using(rates.graph, [&](int input) { return input == inputs.time(); });
    const std::vector<bool> is_local = nodes_using(rates.graph, [&](int input) {
        return input < inputs.states ||
               std::ranges::count(plan.kind.varying_parameters, input - inputs.parameter(0)) > 0;
    });
    std::vector<NodeId> switches;
    for (NodeId id = 0; id < rates.graph.size(); ++id) {
        const Op op = rates.graph[id].op;
        if (is_live[id] && is_timed[id] && !is_local[id] &&
            (op == Op::less || op == Op::less_equal || op == Op::floor))
            switches.push_back(id);
    }
    return extract(rates.graph, switches);
}

}  // namespace

std::vector<double> find_switch_times_ms(const SpeciesPlan& plan, double end_ms) {
    const Function switches = extract_switches(plan);
    if (switches.outputs.empty()) return {};
    Interpreter interpreter(switches, static_cast<int>(plan.kind.inputs.size()));
    interpreter.set_inputs(plan.kind.inputs);
    const auto settings_at = [&](double time_ms) {
        interpreter.input(plan.problem.ode.inputs.time())[0] = time_ms;
        interpreter.run();
        std::vector<double> settings(switches.outputs.size());
        for (int output = 0; output < std::ssize(settings); ++output)
            settings[output] = std::isnan(interpreter.output(output)[0]) ? 0 : interpreter.output(output)[0];
        return settings;
    };
    std::vector<double> times_ms;
    double known_ms = 0;
    for (int sample = 1; sample <= first_samples; ++sample) {
        const double next_ms = end_ms * sample / first_samples;
        while (settings_at(known_ms) != settings_at(next_ms)) {
            if (times_ms.size() == 2 * most_switches) return times_ms;
            const std::vector<double> before = settings_at(known_ms);
            double after_ms = next_ms;
            for (int halving = 0; halving < 30; ++halving) {
                const double middle_ms = (known_ms + after_ms) / 2;
                (settings_at(middle_ms) == before ? known_ms : after_ms) = middle_ms;
            }
            times_ms.push_back(known_ms);
            times_ms.push_back(known_ms = after_ms);
        }
        known_ms = next_ms;
    }
    return times_ms;
}

}  // namespace tecido
