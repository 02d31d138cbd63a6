#include "physics/cardiac/tissue/transient_watch.hpp"

#include <cmath>

#include "codegen/printer.hpp"
#include "physics/cardiac/kernels/transients.hpp"
#include "physics/cells/cell_kernel.hpp"

namespace tecido {

namespace {

/// With the words of the cells' own program, and their recorded variables in place of its increments.
CellProgram recording_program(const CellPlan& cells, const BeatSettings& settings) {
    const CellInputs& layout = cells.program.inputs;
    CellProgram program{
        .inputs = layout,
        .precision = cells.program.precision,
        .slow_states = cells.program.slow_states,
        .varying_parameters = cells.program.varying_parameters,
        .uniforms = {cells.kind.inputs.begin() + layout.parameter(0), cells.kind.inputs.end()}};
    const Function& recorded = cells.spec.ode.recorded;
    std::vector<NodeId> outputs;
    outputs.reserve(settings.variables.size());
    for (const auto& variable : settings.variables) outputs.push_back(recorded.outputs[variable.first]);
    program.increments =
        rewrite(extract(recorded.graph, outputs), [&](Graph& graph, NodeId, const Node& node) {
            if (node.op != Op::input || node.input <= layout.time()) return graph.add(node);
            const int parameter = node.input - layout.parameter(0);
            if (parameter < 0) return graph.constant(0);
            const bool varies = std::ranges::count(program.varying_parameters, parameter) > 0;
            return varies ? graph.add(node) : graph.input(program.first_uniform() + parameter);
        });
    return program;
}

/// Takes the place of a generated Recorder on machines without a compiler.
struct InterpretedRecorder : InterpretedCell {
    static constexpr int most_variables = most_transients;
    static int variables() { return static_cast<int>(program->increments.outputs.size()); }

    template <class Words>
    static void evaluate(Words& word, kernel::Real time_ms, const kernel::CellData& data,
                         kernel::Real* output) {
        run(word, time_ms, kernel::splat(0), kernel::splat(0), data);
        for (int index = 0; index < variables(); ++index)
            output[index] = kernel::load(interpreter->output(index).data());
    }
};

RunTimeType recorder_with(const CellProgram& program) {
    return {"Recorder",
            fmt::format(R"(struct Recorder {{
    static constexpr int capacity = {0}, most_variables = {1};
    TECIDO_INLINE static int words() {{ return {0}; }}
    TECIDO_INLINE static int variables() {{ return {1}; }}
    template <class Words>
    TECIDO_INLINE static void evaluate(Words& word, Real time_ms, const CellData& data, Real* output) {{
{2}    }}
}};
)",
                        program.words(), program.increments.outputs.size(),
                        print_rates(program, program.increments)),
            // The module may be loaded after the caller's program has gone.
            [program](const HostWork& work) { return interpreting(program)(work); }};
}

struct TransientModule : KernelModule {
    using Recorder = InterpretedRecorder;
    explicit TransientModule(const CellProgram& program)
        : KernelModule({"physics/cardiac/kernels/transients.hpp"}, {recorder_with(program)},
                       {{"TECIDO_CELL_WORDS", program.words()}}) {}
    TECIDO_DECLARE_KERNEL(follow, TransientArguments, follow_transients<Recorder>);
};

}  // namespace

std::string transient_kernel_source(const CellPlan& cells, const BeatSettings& settings) {
    return TransientModule(recording_program(cells, settings)).source();
}

TransientKernel add_transient_kernel(ModuleLoader& loader, Device& device, const CellPlan& cells,
                                     const BeatSettings& settings) {
    const CellProgram program = recording_program(cells, settings);
    return loader.add(device, program.precision, TransientModule(program)).follow;
}

TransientWatch::TransientWatch(const Share& share, std::span<const CellGroup> groups,
                               std::span<const TransientKernel> kernels, const BeatSettings& settings)
    : share_(share),
      groups_(groups),
      kernels_(kernels.begin(), kernels.end()),
      settings_(settings),
      samples_(share.device(), share.precision(),
               kernel::transient_planes * settings.variables.size() * share.own().size(), 0,
               share.own().begin) {
    samples_.fill(NAN);
    for (const CellGroup& group : groups)
        constants_.emplace_back(share.device(), recording_program(group.plan(), settings));
}

void TransientWatch::after_step(std::int64_t step, kernel::StepArguments arguments) const {
    const auto steps =
        std::max<std::int64_t>(1, std::llround(settings_.variables_every_ms / arguments.step_ms));
    if ((step + 1) % steps != 0) return;
    arguments.start_ms = static_cast<double>(step + 1 - steps) * arguments.step_ms;
    arguments.step_ms *= static_cast<double>(steps);
    for (std::size_t kind = 0; kind < groups_.size(); ++kind) {
        groups_[kind].complete(arguments);
        arguments.cell = constants_[kind].data();
        Launch launch = groups_[kind].launch(share_.own());
        launch.cost = 200;
        if (launch.items > 0)
            kernels_[kind]({arguments, samples_.data(), static_cast<int>(settings_.levels.size()),
                            0.02 * settings_.amplitude_mV - arguments.beats.rules.foot_mV},
                           launch);
    }
}

std::map<std::string, ScalarArray> TransientWatch::saved_planes() const {
    std::map<std::string, ScalarArray> planes;
    const std::size_t slots = share_.own().size();
    for (std::size_t index = 0; const auto& variable : settings_.variables) {
        for (const char* name : {"last", "foot", "baseline"})
            planes[fmt::format("transients/{}/{}", variable.second, name)] =
                samples_.row(index++ * slots, slots);
    }
    return planes;
}

void TransientWatch::save(StateSink& sink) const {
    for (const auto& [name, values] : saved_planes()) sink.put(name, values);
}

void TransientWatch::restore(const StateSource& source) {
    for (auto& [name, values] : saved_planes()) source.take(name, values);
}

}  // namespace tecido
