#include "codegen/compiler.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "codegen/kernels/cell_data.hpp"
#include "codegen/passes.hpp"
#include "expr/derivative.hpp"
#include "expr/simplify.hpp"
#include "model/added_states.hpp"

namespace tecido {

namespace {

/// How far single precision puts each state's increment off, on average over the beat. It is far
/// above a last digit where a model takes a small difference of large terms, as free calcium from
/// its total.
std::vector<double> rounding_noise(const CellProgram& program, const Survey& survey) {
    const Function increments = extract(program.increments.graph, program.increments.outputs);
    std::vector<double> noise(program.inputs.states);
    const std::size_t stride = 1 + survey.samples.size() / 100;
    double duration_ms = 0;
    for (std::size_t at = 0; at < survey.samples.size(); at += stride) {
        const CellSample& sample = survey.samples[at];
        std::vector<double> inputs = sample.inputs;
        inputs[program.inputs.step()] = program.substep_ms;
        const std::vector<double> exact = evaluate_nodes(increments.graph, inputs);
        const std::vector<double> rounded = evaluate_nodes(increments.graph, inputs, true);
        for (std::size_t state = 0; state < noise.size(); ++state) {
            const double error =
                std::abs(rounded[increments.outputs[state]] - exact[increments.outputs[state]]);
            if (std::isfinite(error)) noise[state] += error * sample.duration_ms;
        }
        duration_ms += sample.duration_ms;
    }
    for (double& each : noise) each /= std::max(duration_ms, 1e-300);
    return noise;
}

/// The states whose error steers an adaptive step, the voltage first, each with one over its size.
/// The program's increments must still have only the inputs of CellInputs.
std::vector<std::pair<int, double>> watch_states(const CellProgram& program, const Survey& survey,
                                                 const Ode& ode) {
    const std::vector<double> noise = program.precision == Precision::mixed
                                          ? rounding_noise(program, survey)
                                          : std::vector<double>(program.inputs.states);
    const auto watch = [&](int state) {
        // No step is short enough to cure noise, so it must not pass for an error.
        const double size = std::max(survey.largest(state), 3 * noise[state] / kernel::step_tolerance);
        // A power of two, so that a small change to a model's parameters leaves the kernel as it is.
        return std::pair{state, std::exp2(-std::round(std::log2(size > 1e-30 ? size : 1)))};
    };
    std::vector watched = {watch(CellInputs::voltage)};
    for (const StateUpdate& update : program.updates) {
        for (const int state : update.states) {
            // Leading states are exact for a given voltage.
            if (!update.leads && state != CellInputs::voltage &&
                std::ranges::count(ode.integrals, state) == 0)
                watched.push_back(watch(state));
        }
    }
    return watched;
}

constexpr double most_substeps = 1e6;

using Fixed = std::vector<std::optional<double>>;

/// The values of the inputs that are the same for all cells and all times.
Fixed fixed_inputs(const CellKind& kind) {
    const CellInputs& layout = kind.ode.inputs;
    Fixed fixed(layout.count());
    for (int index = 0; index < layout.parameters; ++index)
        fixed[layout.parameter(index)] = kind.inputs[layout.parameter(index)];
    for (const int index : kind.varying_parameters) fixed[layout.parameter(index)].reset();
    return fixed;
}

Function tidy(Function function, const CompilerOptions& options) {
    if (options.runs(Pass::constants)) function = fold_constants(function);
    if (options.runs(Pass::subexpressions)) function = share_subexpressions(function);
    return function;
}

Function prepare_rates(const CellKind& kind, const CompilerOptions& options) {
    Function rates = kind.ode.rates;
    if (!options.runs(Pass::singularities)) return tidy(rates, options);
    if (options.precision == Precision::mixed) {
        if (options.runs(Pass::subexpressions)) rates = share_subexpressions(rates);
        rates = rescale_powers(rates, kind.ode.inputs, kind.inputs);
        rates = limit_powers(rates, kind.ode.inputs, kind.inputs);
    }
    rates = tidy(rates, options);
    return tidy(limit_gate_voltages(
                    forgive_rounding(repair_singularities(rates, fixed_inputs(kind), kind.ode.has_membrane)),
                    kind.ode),
                options);
}

Function with_step(const Function& function, const CellInputs& layout, double step_ms) {
    return rewrite(function, [&](Graph& graph, NodeId, const Node& node) {
        return node.op == Op::input && node.input == layout.step() ? graph.constant(step_ms)
                                                                   : graph.add(node);
    });
}

/// Computes here, once, all that follows from the shared parameters. The results reach the kernel
/// as data, so other values of the parameters find the same kernel in the cache.
void hoist_uniforms(CellProgram& program, Fixed& fixed, const std::vector<double>& inputs) {
    const auto is_fixed = [&](int input) { return fixed[input].has_value(); };
    if (std::ranges::none_of(fixed, &std::optional<double>::has_value)) return;
    const auto find_uniform = [&] {
        std::vector<bool> uniform = nodes_using(program.increments.graph, std::not_fn(is_fixed));
        uniform.flip();
        return uniform;
    };
    program.increments = gather_factors(program.increments, find_uniform());
    std::vector<bool> removable = find_uniform();
    const std::vector<bool> uses_parameter = nodes_using(program.increments.graph, is_fixed);
    for (std::size_t id = 0; id < removable.size(); ++id) removable[id] = removable[id] && uses_parameter[id];

    const SplitFunction parts = split_off(program.increments, removable, program.first_uniform());
    program.increments = parts.rest;
    program.uniforms = evaluate(parts.removed, inputs);
    fixed.insert(fixed.end(), program.uniforms.begin(), program.uniforms.end());
}

/// Plans the update of each state. Stiffness is judged at the longest step, and slowness at the shortest.
CellProgram plan_program(const CellKind& kind, const CellAnalysis& analysis, double longest_ms,
                         double shortest_ms, const CompilerOptions& options, Totals totals,
                         Decay decay = Decay::exact) {
    CellProgram program{.inputs = kind.ode.inputs,
                        .precision = options.precision,
                        .substep_ms = longest_ms,
                        .varying_parameters = kind.varying_parameters};
    program.updates = plan_updates(analysis.structure, analysis.survey, options.scheme, longest_ms,
                                   !kind.initial_states_vary);
    if (options.precision == Precision::mixed && options.runs(Pass::slow_states)) {
        program.slow_states = find_slow_states(program.updates, analysis.survey, shortest_ms);
    }
    program.increments = build_increments(analysis.rates, program.inputs, program.updates, decay, totals);
    return program;
}

void optimise(CellProgram& program, const CellKind& kind, const CompilerOptions& options) {
    program.increments = tidy(program.increments, options);
    Fixed fixed = fixed_inputs(kind);
    hoist_uniforms(program, fixed, kind.inputs);
    if (options.precision == Precision::mixed && options.runs(Pass::tables)) {
        TabulatedFunction tabulated = tabulate(program.increments, fixed, program.first_column());
        program.increments = std::move(tabulated.parts.rest);
        program.column_formulas = std::move(tabulated.parts.removed);
        program.table = std::move(tabulated.table);
    }
    if (options.runs(Pass::divisions)) program.increments = reduce_divisions(program.increments);
    program.increments = tidy(program.increments, options);
}

}  // namespace

std::string CellProgram::turns() const {
    std::string digits(inputs.states, '0');
    for (const StateUpdate& update : updates) {
        for (const int state : update.states) digits[state] = static_cast<char>('0' + update.turn());
    }
    return digits;
}

std::vector<double> CellProgram::words_from(std::span<const double> values) const {
    std::vector<double> result;
    result.reserve(words());
    result.assign(values.begin(), values.begin() + inputs.states);
    for (const int state : slow_states.compensated) {
        result[state] = static_cast<float>(values[state]);
        result.push_back(values[state] - result[state]);
    }
    for (const int index : varying_parameters) result.push_back(values[inputs.parameter(index)]);
    return result;
}

std::vector<double> CellProgram::inputs_from(std::span<const double> words, std::vector<double> values,
                                             double time_ms) const {
    std::copy_n(words.begin(), inputs.states, values.begin());
    std::size_t next = inputs.states;
    for (const int state : slow_states.compensated) values[state] += words[next++];
    for (const int index : varying_parameters) values[inputs.parameter(index)] = words[next++];
    values[inputs.time()] = time_ms;
    return values;
}

int count_substeps(const CellKind& kind, const CellAnalysis& analysis, double step_ms,
                   const CompilerOptions& options) {
    const double substeps =
        std::ceil(step_ms / stable_step_ms(analysis.structure, analysis.survey, options.scheme));
    if (substeps > most_substeps) {
        throw InputError({kind.ode.source},
                         "the model needs {:.3g} sub-steps in each step of {} ms to be stable. Lower "
                         "time.step, or leave method.reaction at \"auto\".",
                         substeps, step_ms);
    }
    return std::max(1, static_cast<int>(substeps));
}

CellAnalysis analyse_cell(const CellKind& kind, const CompilerOptions& options) {
    if (kind.ode.inputs.states > most_states) {
        throw InputError({kind.ode.source},
                         "the model has {} states, and the limit is {}. Use a smaller one.",
                         kind.ode.inputs.states, most_states);
    }
    for (int state = 0; state < kind.ode.inputs.states; ++state) {
        if (std::isfinite(kind.inputs[state])) continue;
        throw InputError({kind.ode.source, 0, kind.ode.state_names[state]},
                         "the initial value is not finite. Correct it.");
    }
    CellAnalysis analysis{.rates = prepare_rates(kind, options)};
    analysis.structure = analyse_structure(analysis.rates, kind.ode.inputs);
    const Function repaired = options.skipped.size() == options.skipped.count(Pass::tables)
                                  ? analysis.rates
                                  : prepare_rates(kind, {});
    if (uses_input(repaired, kind.ode.inputs.time())) {
        warn({kind.ode.source},
             "the equations still depend on time. If the model has a stimulus of its own, name it in "
             "model.stimulus to switch it off.");
    }
    analysis.survey = survey_beat(repaired, kind.ode.inputs, kind.inputs);
    for (const std::vector<double>& inputs : kind.extreme_inputs) {
        Survey other = survey_beat(repaired, kind.ode.inputs, inputs);
        if (analysis.survey.stimulus_A_per_F == 0) analysis.survey.stimulus_A_per_F = other.stimulus_A_per_F;
        std::ranges::move(other.samples, std::back_inserter(analysis.survey.samples));
    }
    return analysis;
}

CellProgram compile_cell(const CellKind& kind, const CellAnalysis& analysis, double step_ms,
                         const CompilerOptions& options) {
    const int substeps = count_substeps(kind, analysis, step_ms, options);
    CellProgram program =
        plan_program(kind, analysis, step_ms / substeps, step_ms / substeps, options, Totals::first_order);
    program.substeps = substeps;
    program.increments = with_step(program.increments, program.inputs, program.substep_ms);
    optimise(program, kind, options);
    return program;
}

CellProgram compile_long_cell(const CellKind& kind, const CellAnalysis& analysis, const CellProgram& other,
                              double longest_ms, const CompilerOptions& options) {
    CellProgram program = plan_program(kind, analysis, longest_ms, other.substep_ms, options,
                                       Totals::second_order, Decay::rational);
    program.slow_states = other.slow_states;
    program.watched = watch_states(program, analysis.survey, kind.ode);
    optimise(program, kind, options);
    return program;
}

CellProgram compile_rates(const CellKind& kind, CompilerOptions options) {
    CellProgram program{.inputs = kind.ode.inputs,
                        .precision = options.precision,
                        .varying_parameters = kind.varying_parameters,
                        .increments = prepare_rates(kind, options)};
    auto& [graph, outputs] = program.increments;
    for (int state = 0; state < program.inputs.states; ++state) {
        const std::optional<Expr> slope = differentiate(graph, std::array{outputs[state]}, state)[0];
        outputs.insert(outputs.begin() + program.inputs.states + state,
                       (slope ? -*slope : graph.constant(0)).id);
    }
    options.skipped.insert(Pass::tables);
    optimise(program, kind, options);
    return program;
}

CellProgram compile_adaptive_cell(const CellKind& kind, const CellAnalysis& analysis, double longest_ms,
                                  const CompilerOptions& options, bool is_fixed) {
    constexpr double short_step_ms = 0.01;
    const bool is_plain = is_fixed || options.scheme != Scheme::automatic;
    CellProgram program = plan_program(kind, analysis, longest_ms, std::min(longest_ms, short_step_ms),
                                       options, is_plain ? Totals::first_order : Totals::second_order);
    program.watched = watch_states(program, analysis.survey, kind.ode);
    optimise(program, kind, options);
    return program;
}

}  // namespace tecido
