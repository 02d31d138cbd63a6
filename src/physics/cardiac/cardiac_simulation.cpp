#include "physics/cardiac/cardiac_simulation.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "physics/cardiac/beats/beat_observers.hpp"
#include "physics/cardiac/tissue/cell_checkpoint.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

void warn_of_low_beats(const PreparedTissue& prepared, const CardiacTissue& tissue) {
    if (!prepared.plan().beats.threshold_mV) return;
    const BeatMaps::LowBeats low =
        tissue.beats().find_low_beats(prepared.solved().geometry(), tissue.voltage_mV());
    if (low.nodes == 0) return;
    warn(
        fmt::format("{} nodes fired but peaked below the activation threshold of {} mV, some as low as "
                    "{:.3g} mV, so they count "
                    "as not activated. Remove output.activation_threshold, or lower it.",
                    format_count(static_cast<double>(low.nodes)), *prepared.plan().beats.threshold_mV,
                    low.lowest_peak_mV));
}

void hint_at_sign(const CardiacPlan& plan) {
    const auto is_outward = [&](const StimulusSites& sites) {
        return std::ranges::all_of(sites.members, [&](const StimulusSites::Member& member) {
            return std::ranges::none_of(
                sites.values, [&](double value) { return plan.beats.polarity * member.factor * value >= 0; });
        });
    };
    if (!plan.stimuli.empty() && std::ranges::all_of(plan.stimuli, is_outward))
        warn(fmt::format(
            "no node activated. In tecido, a {} current excites these cells, whatever the sign of the "
            "model's own stimulus. Change the sign of the current.",
            plan.beats.polarity > 0 ? "positive" : "negative"));
}

void check_hybrid(const PreparedTissue& prepared) {
    if (!prepared.plan().diffusion.is_implicit())
        throw InputError({"--hybrid"},
                         "it needs implicit diffusion. Add --set method.diffusion=backward-euler.");
    if (const std::vector<Named>& recorded = prepared.settings().output.recorded; !recorded.empty())
        throw InputError(recorded[0].place,
                         "a hybrid run records only the potentials. Remove this, or --hybrid.");
}

double mean_of(const IterationCounts& counts) {
    return static_cast<double>(counts.total) / static_cast<double>(std::max<std::int64_t>(1, counts.solves));
}

Json json_of(const IterationCounts& counts) {
    return {{"total", counts.total}, {"mean", mean_of(counts)}, {"most", counts.most}};
}

/// What a step must move through memory at the least: each changing word in and out, the other
/// words, the level that the maps watch, and the stencil.
double bytes_each_step(const CardiacPlan& plan) {
    double numbers = 0;
    for (const CellPlan& cells : plan.cells) {
        numbers += static_cast<double>(cells.layout.cells()) *
                   (cells.program.words() + cells.program.changing_words() + 1);
    }
    return numbers * static_cast<double>(scalar_bytes(plan.precision())) +
           plan.diffusion.rates.device_bytes(plan.precision());
}

}  // namespace

std::unique_ptr<Simulation> PreparedTissue::simulate(Run& run) const {
    if (run.options.parts.open_cell_device) check_hybrid(*this);
    run.record.resume(case_, solved().geometry(), last_ms());
    return std::make_unique<CardiacSimulation>(*this, run);
}

CardiacSimulation::CardiacSimulation(const PreparedTissue& prepared, Run& run)
    : FieldSimulation(prepared),
      prepared_(prepared),
      last_ms_(prepared.last_ms()),
      kernels_(run.compile([&] { return CardiacKernels(run.part, prepared.plan()); })),
      tissue_(run.part, prepared.plan(), prepared.solved().geometry(), kernels_, run.saved_state()),
      first_step_(tissue_.steps()) {
    most_unchecked_steps = tissue_.most_unchecked_steps();
    // Local steps may be sixths of a millisecond, which the steps of a branch need not divide.
    const std::optional<LocalStepPlan>& local = prepared.plan().local_steps;
    steps_between_stops = local && local->short_steps > 1 ? std::llround(0.5 / local->step_ms) : 1;
}

std::optional<RunFailure> CardiacSimulation::explain(const std::optional<Failure>& failure) const {
    if (!failure) return std::nullopt;
    if (const std::optional<SolveReport>& solve = failure->solve) {
        const char* remedy =
            !std::isfinite(solve->reduction)
                ? "Values have grown beyond all bounds: check the stimuli and their units."
            : solve->broke_down
                ? "Rounding stopped it: try method.precision = \"double\", or less contrast between "
                  "conductivities."
                : "Raise solver.max_iterations or solver.tolerance, or try a shorter time.step.";
        return RunFailure{
            failure->time_ms,
            fmt::format(
                "{} did not converge at {:.6g} ms: after {} iterations the residual was {:.2g} of its start.",
                failure->variable, failure->time_ms, solve->iterations, solve->reduction),
            remedy};
    }
    const std::optional<ExtracellularPlan>& outside = prepared_.plan().extracellular;
    const bool is_shocked = outside && outside->polarises(failure->time_ms, 0) &&
                            !prepared_.settings().whole.model.electroporation;
    return RunFailure{
        failure->time_ms,
        fmt::format("{} of {} became NaN or infinite at {:.6g} ms, at the node {}.", failure->variable,
                    failure->model, failure->time_ms, format_point(failure->position_mm)),
        fmt::format(
            "{}Check the stimulus and the parameters, or try a shorter time.step{}.",
            is_shocked ? "A strong shock needs model.electroporation = true. " : "",
            prepared_.plan().precision() == Precision::mixed ? " or method.precision = \"double\"" : "")};
}

ScalarArray CardiacSimulation::field(const std::string& map) const {
    if (map == voltage_map) return tissue_.voltage_mV();
    if (map == potential_map) return tissue_.extracellular()->potential_mV();
    return tissue_.beats().find_map(map).value();
}

std::vector<SlotField> CardiacSimulation::gather_frame() const {
    std::vector<SlotField> fields = FieldSimulation::gather_frame();
    const std::vector<Named>& variables = prepared_.settings().output.recorded;
    if (variables.empty()) return fields;
    const std::vector<float> voltage_mV = tissue_.voltage_mV().read_floats();
    std::vector recorded(variables.size(), std::vector<float>(voltage_mV.size(), std::nanf("")));
    for (const CellGroup& group : tissue_.groups()) group.read_recorded(voltage_mV, time_ms(), recorded);
    for (std::size_t index = 0; index < recorded.size(); ++index)
        fields.push_back({variables[index].name, gather_at_nodes(std::move(recorded[index]))});
    return fields;
}

std::vector<std::string> CardiacSimulation::state_names() const {
    std::vector<std::string> names = {"V"};
    for (const CellPlan& cells : prepared_.plan().cells) {
        for (const std::string& name : std::span(cells.spec.ode.state_names).subspan(1)) {
            if (std::ranges::find(names, name) == names.end()) names.push_back(name);
        }
    }
    return names;
}

std::vector<double> CardiacSimulation::read_state(const std::string& name) const {
    if (name != "V") return read_cell_state(tissue_.groups(), share(), name);
    std::vector<double> voltage_mV = tissue_.voltage_mV().read_all();
    blank_bath(voltage_mV);
    return voltage_mV;
}

void CardiacSimulation::write_state(const std::string& name, std::span<const double> values) {
    name == "V" ? tissue_.set_voltage(values) : tissue_.set_state(name, values);
}

void CardiacSimulation::save(StateSink& sink) const {
    sink.put_text(resolution_name, prepared_.resolution().name());
    sink.put_numbers(subdivision_name, std::array{prepared_.resolution().factor});
    tissue_.save(sink);
}

std::int64_t CardiacSimulation::count_bath_nodes() const {
    if (!prepared_.subdivision) return prepared_.plan().bath_nodes;
    const std::vector<std::uint8_t> is_bath = gather_bath();
    std::int64_t count = 0;
    for (Slot slot = 0; slot < std::ssize(is_bath); ++slot)
        count += prepared_.geometry().is_used(slot) ? is_bath[slot] : 0;
    return count;
}

BeatMaps::Totals CardiacSimulation::total_activation() const {
    if (!prepared_.subdivision) return tissue_.beats().totals();
    BeatMaps::Totals totals;
    for (const double time_ms :
         prepared_.at_user_slots(share().team().gather(tissue_.beats().activation_ms().read_all()))) {
        if (!std::isnan(time_ms))
            totals = {totals.activated + 1, totals.sum_ms + time_ms, std::max(totals.last_ms, time_ms)};
    }
    return totals;
}

void CardiacSimulation::summarise(Summary& summary) const {
    const CardiacPlan& plan = prepared_.plan();
    summary.nodes = prepared_.geometry().nodes();
    summary.steps = steps() - first_step_;
    summary.parts = summarise_parts(share());
    // Only a step of one kernel has a plain count of bytes.
    if (!plan.diffusion.is_implicit() && plan.diffusion.stages == 1 && !plan.local_steps)
        summary.moved_bytes = bytes_each_step(plan) * static_cast<double>(summary.steps);
    Json& results = summary.results = {{"step_ms", plan.step_ms},
                                       {"memory_bytes", static_cast<std::int64_t>(prepared_.device_bytes())},
                                       {"diffusion", {{"method", plan.diffusion.name()}}},
                                       {"activation", nullptr},
                                       {"probes", Json::object()}};
    if (const IterationCounts counts = tissue_.iterations(); counts.solves > 0) {
        results["diffusion"]["iterations"] = json_of(counts);
        summary.lines +=
            fmt::format("solver   {:.1f} iterations a step, and at most {}\n", mean_of(counts), counts.most);
    } else {
        results["diffusion"].update(
            {{"stages", plan.diffusion.stages}, {"stiff_nodes", plan.diffusion.rates.softened_nodes}});
    }
    if (const auto& local = plan.local_steps) {
        const auto [busy_share, stride_share] = tissue_.step_shares();
        results["local_steps"] = {{"shortest_ms", local->short_step_ms()},
                                  {"longest_ms", local->longest_ms()},
                                  {"busy_share", busy_share},
                                  {"stride_share", stride_share}};
        summary.lines +=
            fmt::format("steps    a node took the short ones for {:.2g}% of the time\n", 100 * busy_share);
    }
    const ResolutionPlan& resolution = prepared_.resolution();
    results["resolution"] = {{"method", resolution.name()},
                             {"subdivision", static_cast<int>(resolution.factor)},
                             {"solved_nodes", prepared_.solved().geometry().nodes()},
                             {"velocity_error", or_null(resolution.error)}};
    const std::int64_t bath_nodes = count_bath_nodes();
    if (!prepared_.tuned().empty()) results["tuned_conductivity_S_per_m"] = prepared_.tuned();
    if (const auto& outside = plan.extracellular) {
        const IterationCounts counts = tissue_.extracellular()->counts();
        results["bath_nodes"] = bath_nodes;
        results["elliptic"] = {
            {"preconditioner",
             preconditioning_names.at(static_cast<std::size_t>(outside->elliptic.settings.preconditioning))},
            {"levels", outside->elliptic.levels.size()},
            {"solves", counts.solves},
            {"iterations", json_of(counts)}};
        summary.lines +=
            fmt::format("elliptic {:.1f} iterations a solve, and at most {}\n", mean_of(counts), counts.most);
    }
    summarise_beats(summary, summary.nodes - bath_nodes);
}

void CardiacSimulation::summarise_beats(Summary& summary, std::int64_t nodes_with_cells) const {
    const BeatMaps::Totals totals = total_activation();
    const std::map<std::string, ScalarArray> maps = {{activation_map, field(activation_map)},
                                                     {apd90_map, field(apd90_map)}};
    summarise_wave(
        prepared_, prepared_.settings(), totals, nodes_with_cells,
        [&](const char* map, Slot slot) {
            return Subdivision::mean_over(prepared_.solved_slots(slot),
                                          [&](Slot each) { return share().value_at(maps.at(map), each); });
        },
        summary);
    const bool is_leader = share().team().is_leader();
    if (is_leader && totals.activated == 0) hint_at_sign(prepared_.plan());
    if (share().team().any(is_leader && totals.activated < nodes_with_cells))
        warn_of_low_beats(prepared_, tissue_);
}

}  // namespace tecido
