#include "codegen/watched_states.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/kernels/cell_data.hpp"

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

}  // namespace

std::vector<std::pair<int, double>> watch_states(const CellProgram& program, const Survey& survey) {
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
            if (!update.leads && state != CellInputs::voltage) watched.push_back(watch(state));
        }
    }
    return watched;
}

}  // namespace tecido
