#include "app/prepare/prepared_cells.hpp"

#include <algorithm>
#include <numeric>

#include "app/prepare/cell_resolver.hpp"
#include "app/prepare/model_listing.hpp"
#include "base/host.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

std::vector<std::vector<double>> starting_inputs(const CellSpec& spec, const Population& population) {
    std::vector<std::vector<double>> cells(population.size);
    for (const Field& parameter : spec.parameters) {
        const std::vector<double> values = population.values_of(parameter);
        for (std::size_t member = 0; member < cells.size(); ++member) cells[member].push_back(values[member]);
    }
    for (std::vector<double>& cell : cells) cell = spec.ode.initial_inputs(cell);
    for (const auto& [state, field] : spec.initial) {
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

}  // namespace

PreparedCells::PreparedCells(CellCase source, const Device& device) : settings(std::move(source)) {
    CellResolver resolver(settings.recorded);
    resolver.resolve(LayerStack(settings.cell));
    const CellSpec spec = resolver.finish().at(0);
    ode = spec.ode;
    recorded_units = resolver.recorded_units();
    const Population& population = settings.population ? *settings.population : Population{.size = 1};
    const double bytes = 5.0 * sizeof(double) * static_cast<double>(population.size) *
                         (ode.inputs.count() + kernel::mark_count);
    if (const double free_bytes = std::min(device.free_bytes(), available_host_bytes()); bytes > free_bytes) {
        throw InputError({settings.file, 0, "population"},
                         "it needs about {} of memory, and {} is free. Use fewer members.",
                         format_bytes(bytes), format_bytes(free_bytes));
    }
    inputs = starting_inputs(spec, population);

    // Every parameter that the case sets is each cell's own, and the plan rests on the unchanged model.
    // So a member gives the same result, bit for bit, alone or in any population of those parameters.
    CellKind kind{.ode = ode,
                  .inputs = ode.initial_inputs(
                      neutral_parameters(resolver.model(*settings.cell.model.source), ode, inputs[0])),
                  .varying_parameters = std::vector<int>(spec.parameters.size()),
                  .initial_states_vary = spec.sets_initial_states()};
    std::iota(kind.varying_parameters.begin(), kind.varying_parameters.end(), 0);
    const CompilerOptions options = settings.method.options_for(device);
    const CellAnalysis analysis = analyse_cell(kind, options);
    plan.emplace(kind, analysis, settings.step_ms, options);

    pulse = firing_pulse(analysis.survey, settings.pacing.duration_ms);
    if (settings.pacing.current_A_per_F) {
        pulse.current_A_per_F = *settings.pacing.current_A_per_F;
    } else {
        settings.settings.members.at("pacing").members.at("current").text =
            fmt::format("{} A/F", pulse.current_A_per_F);
    }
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

}  // namespace tecido
