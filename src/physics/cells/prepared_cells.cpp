#include "physics/cells/prepared_cells.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "physics/cells/cell_resolver.hpp"
#include "physics/cells/model_listing.hpp"
#include "run/run_memory.hpp"

namespace tecido {

namespace {

std::vector<std::vector<double>> starting_inputs(const CellSpec& spec, const Population& population) {
    std::vector<std::vector<double>> cells(population.size);
    for (const auto& parameter : spec.variants[0].parameters) {
        const std::vector<double> values = population.values_of(parameter.second);
        for (std::size_t member = 0; member < cells.size(); ++member) cells[member].push_back(values[member]);
    }
    for (std::vector<double>& cell : cells) cell = spec.ode.initial_inputs(cell);
    for (const auto& [state, field] : spec.variants[0].initial) {
        const std::vector<double> values = population.values_of(field);
        for (std::size_t member = 0; member < cells.size(); ++member) cells[member][state] = values[member];
    }
    return cells;
}

/// The parameters at which a cell is as its file has it.
std::vector<double> neutral_parameters(const Model& model, const Ode& ode,
                                       const std::vector<double>& first_cell) {
    std::vector<double> parameters;
    for (const Adjustment& adjustment : ode.adjustments) {
        const double given = first_cell[ode.inputs.parameter(static_cast<int>(parameters.size()))];
        parameters.push_back(adjustment.kind == Adjustment::Kind::scale
                                 ? 1
                                 : constant_value(model, adjustment.variable).value_or(given));
    }
    return parameters;
}

MemoryNeed memory_to_run(const CellCase& source, const Ode& ode, Precision precision) {
    const double members = source.population ? static_cast<double>(source.population->size) : 1;
    const double numbers = ode.inputs.count() + kernel::mark_count * (source.has_own_beats() ? 3 : 1);
    MemoryNeed need{.device_bytes = members * (numbers + ode.inputs.states) *
                                    static_cast<double>(scalar_bytes(precision)),
                    .node_bytes = members * (28 * numbers + 250),
                    .others = {{source.output.pictures || source.output.report ? 16e6 : 0, "pictures",
                                "Set output.pictures = false"}},
                    .writing_threads = 1,
                    .kernel_operations = static_cast<int>(ode.rates.graph.size())};
    if (source.population) return need;
    const double variables = 1 + count(source.output.recorded);
    add_traces((source.end_ms - source.trace_from_ms) / source.output.trace_every_ms, variables,
               std::min(variables, 6.0), need);
    // The rows of up to a second wait on the device, and are read at once.
    const double waiting = std::min(source.end_ms, 1000.0) / source.output.trace_every_ms *
                           (variables > 1 ? 2.0 * ode.inputs.states + ode.inputs.parameters : 1);
    need.others.push_back({16 * waiting, "traces", "Give a longer output.trace_every"});
    return need;
}

ReadCase read_cells(CaseFile file) {
    constexpr double fewest_cells_for_a_gpu = 64;
    ReadCase read = to_be_prepared_as<PreparedCells>(read_cell_case(std::move(file)));
    read.is_small = read.size < fewest_cells_for_a_gpu;
    return read;
}

}  // namespace

const Physics cell_physics = {.name = "cell", .read = read_cells, .can_be_split = false};

PreparedCells::PreparedCells(CellCase source, const Part& part) : settings(std::move(source)) {
    const Device& device = part.device;
    CellResolver resolver(settings);
    const Model& model = resolver.model(settings.cell.model.source.value());
    if (settings.population) settings.population->match_letter_case(model, settings.cell.model.variables);
    resolver.add_zone(LayerStack(settings.cell));
    const CellSpec spec = resolver.finish().kinds.at(0);
    ode = spec.ode;
    recorded_units = resolver.recorded_units();
    const Population alone{.size = 1};
    const Population& population = settings.population ? *settings.population : alone;
    const CompilerOptions options = settings.method.options_for(device);
    require_memory(memory_to_run(settings, ode, options.precision), nullptr,
                   static_cast<double>(population.size), device);
    inputs = starting_inputs(spec, population);

    // Every parameter that the case sets is each cell's own, and the plan rests on the unchanged model.
    // So a member gives the same result, bit for bit, alone or in any population of those parameters.
    CellKind kind{.ode = ode,
                  .inputs = ode.initial_inputs(neutral_parameters(model, ode, inputs[0])),
                  .varying_parameters = std::vector<int>(ode.inputs.parameters),
                  .initial_states_vary = spec.sets_initial_states()};
    std::iota(kind.varying_parameters.begin(), kind.varying_parameters.end(), 0);
    const CellAnalysis analysis = analyse_cell(kind, options);
    plan.emplace(kind, analysis, settings.step_ms, options);

    pulse = firing_pulse(analysis.survey, settings.pacing.duration_ms);
    if (ode.holds_voltage()) pulse.current_A_per_F = 0;
    if (settings.pacing.current_A_per_F) {
        pulse.current_A_per_F = *settings.pacing.current_A_per_F;
    } else {
        settings.pacing.current_A_per_F = pulse.current_A_per_F;
        settings.settings.members.at("pacing").members.at("current").text =
            fmt::format("{} A/F", pulse.current_A_per_F);
    }
    plan->splits_beats = settings.has_own_beats();
}

std::string PreparedCells::describe() const {
    const PacingSettings& pacing = settings.pacing;
    std::string text =
        fmt::format("cells    {}\n{}pacing   {:.4g} A/F for {:.6g} ms at {:.6g} ms",
                    format_count(static_cast<double>(inputs.size())), describe_program(ode, plan->program),
                    pulse.current_A_per_F, pulse.duration_ms, pacing.start_ms);
    if (pacing.beats > 1) text += fmt::format(", {} times, every {:.6g} ms", pacing.beats, pacing.period_ms);
    return text + fmt::format("\nstep     {}{:.6g} ms, until {:.6g} ms, in {} precision\n",
                              settings.step_ms ? "" : "chosen by each cell, up to ", plan->program.substep_ms,
                              settings.end_ms,
                              plan->program.precision == Precision::mixed ? "mixed" : "double");
}

std::string PreparedCells::kernel_source(const Device& device) const {
    const CellProgram& program = plan->program;
    return device.complete_source(
        batch_kernel_source(program, device.shape(program.precision), plan->splits_beats), program.precision);
}

}  // namespace tecido
