#include "physics/eikonal/eikonal_simulation.hpp"

#include "base/host.hpp"
#include "base/log.hpp"
#include "physics/cardiac/beats/beat_observers.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

template <class Time>
BeatMaps::Totals total_of(const std::vector<Time>& times_ms) {
    BeatMaps::Totals totals;
    for (const double time_ms : times_ms) {
        if (!std::isnan(time_ms))
            totals = {totals.activated + 1, totals.sum_ms + time_ms, std::max(totals.last_ms, time_ms)};
    }
    return totals;
}

void warn_if_no_beat_is_mapped(const PacedBeats& paced, const EikonalCase& settings) {
    if (paced.beats.empty() || paced.beats.back().start_ms >= settings.beats.from_ms) return;
    const auto [start_ms, activation] = paced.beats.back();
    const auto is_mapped = [&](float time_ms) {
        return time_ms < kernel::never && start_ms + time_ms >= settings.beats.from_ms;
    };
    if (std::ranges::none_of(paced.activations[activation].on_host(), is_mapped))
        warn(
            fmt::format("the last beat, which starts at {:.6g} ms, is over before output.measure_from, so "
                        "the maps are empty. Give an earlier time there.",
                        start_ms));
}

}  // namespace

EikonalSimulation::EikonalSimulation(const PreparedEikonal& prepared, Run& run)
    : FieldSimulation(prepared),
      prepared_(prepared),
      case_(prepared.settings()),
      share_(run.part, case_.method.compiler.precision, Scope::whole(prepared.geometry()).own,
             Scope::whole(prepared.geometry()).own),
      conductor_(run.part.device, run.compile([&] {
          return load_kernels(run.part.device, share_.precision(),
                              WaveKernels(case_.anatomy.mesh != nullptr));
      }),
                 prepared.plan(), prepared.members()) {
    most_unchecked_steps = 128;
    const std::optional<CellWaves>& cells = prepared.plan().cells;
    if (case_.has_voltage())
        voltages_.emplace(share_, run.compile([&] {
            return load_kernels(run.part.device, share_.precision(), VoltageKernels());
        }),
                          prepared.plan(), prepared.ecg_weights());
    for (const int level : case_.beats.levels) {
        for (const TravellingBeat& beat : cells ? cells->beats : std::span<const TravellingBeat>())
            durations_ms_[level].push_back(beat.duration_ms(level));
    }
    run.part.device.synchronize();
}

void EikonalSimulation::step(double until_ms) {
    // So that a long ECG shows its progress.
    constexpr double longest_step_ms = 20;
    if (steps_++ == 0) {
        beats_ = PacedBeats(conductor_);
        solve_sets();
        warn_if_no_beat_is_mapped(beats_, case_);
    }
    time_ms_ = std::min(
        {until_ms, case_.end_ms, case_.ecg.channels.empty() ? HUGE_VAL : time_ms_ + longest_step_ms});
}

std::optional<RunFailure> EikonalSimulation::check() {
    share_.device().synchronize();
    return std::nullopt;
}

void EikonalSimulation::solve_sets() {
    const WavePlan& plan = prepared_.plan();
    const std::vector<double> origins_ms = plan.first_pulses_ms();
    for (std::size_t first = 0; first < plan.sets.size(); first += prepared_.members()) {
        std::vector<WaveStart> waves;
        for (const WavePlan::Set& set : std::span(plan.sets).subspan(
                 first, std::min<std::size_t>(prepared_.members(), plan.sets.size() - first)))
            waves.push_back({origins_ms, &set});
        for (const Activation& wave : conductor_.conduct(waves))
            sets_.push_back({.times_ms = wave.times_ms.read()});
        parallel_ranges(std::ssize(waves), 1, [&](std::int64_t at, std::int64_t) {
            SetResult& set = sets_[first + at];
            std::ranges::replace_if(set.times_ms, [&](float time_ms) { return time_ms > case_.end_ms; }, NAN);
            set.totals = total_of(set.times_ms);
            for (const Slot slot : prepared_.probe_slots)
                set.probes_ms.push_back(slot < 0 ? NAN : set.times_ms[slot]);
            if (!case_.output.maps) set.times_ms = std::vector<float>();
        });
    }
}

const std::vector<double>& EikonalSimulation::activation_ms(const MappedBeat& beat) const {
    const auto [entry, is_new] = records_ms_.try_emplace(beat.record, share_.own().size(), NAN);
    if (!is_new) return entry->second;
    const bool is_mapped = beat.record == kernel::record_mapped;
    const double from_ms = is_mapped ? case_.beats.from_ms : 0;
    const int number = is_mapped ? 1
                       : beat.record == kernel::record_latest
                           ? 0
                           : case_.beats.chosen[beat.record - kernel::record_chosen];
    std::vector<const float*> arrivals_ms;
    arrivals_ms.reserve(beats_.activations.size());
    for (const Activation& activation : beats_.activations)
        arrivals_ms.push_back(activation.on_host().data());
    std::vector<double>& times_ms = entry->second;
    parallel_ranges(std::ssize(times_ms), Geometry::batch_slots, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t slot = begin; slot < end; ++slot) {
            int count = 0;
            for (const auto& [start_ms, activation] : beats_.beats) {
                const double time_ms = start_ms + arrivals_ms[activation][slot];
                if (time_ms < from_ms || time_ms > case_.end_ms) continue;
                if (++count >= number) times_ms[slot] = time_ms;
                if (count == number) break;
            }
        }
    });
    return times_ms;
}

double EikonalSimulation::duration_ms(Slot slot, double activation_ms, int level) const {
    const std::optional<CellWaves>& cells = prepared_.plan().cells;
    if (!cells) return NAN;
    const TravellingBeat& beat = cells->beats[cells->beat_of[slot]];
    double own_ms = durations_ms_.at(level)[cells->beat_of[slot]];
    own_ms += std::max(0.0, own_ms - beat.shape.hinge_ms) * (beat.stretch_to(cells->apd90s_ms[slot]) - 1);
    return activation_ms + own_ms <= case_.end_ms ? own_ms : NAN;
}

ScalarArray EikonalSimulation::field(const std::string& map) const {
    if (map == voltage_map) return voltages().at(beats_, time_ms_);
    const auto on_device = [&](std::span<const double> values) {
        return ScalarArray(share_.device(), share_.precision(), values);
    };
    const std::vector<std::string> measures = case_.beats.measures();
    for (const MappedBeat& beat : case_.beats.mapped_beats()) {
        if (map == beat.prefix + activation_map) return on_device(activation_ms(beat));
        for (std::size_t at = 0; at < measures.size(); ++at) {
            if (map != beat.prefix + measures[at]) continue;
            std::vector<double> values_ms = activation_ms(beat);
            for (Slot slot = 0; slot < std::ssize(values_ms); ++slot)
                values_ms[slot] = duration_ms(slot, values_ms[slot], case_.beats.levels[at]);
            return on_device(values_ms);
        }
    }
    const std::vector<float>& of_set =
        sets_.at(std::ranges::find(case_.batch, map, &WaveSet::map_name) - case_.batch.begin()).times_ms;
    return on_device(std::vector<double>(of_set.begin(), of_set.end()));
}

std::vector<SlotField> EikonalSimulation::gather_derived_maps() const {
    std::vector<SlotField> maps;
    for (const MappedBeat& beat : case_.beats.mapped_beats())
        add_velocity_maps(case_.anatomy, prepared_.geometry(), beat, activation_ms(beat), maps);
    return maps;
}

void EikonalSimulation::summarise(Summary& summary) const {
    summary.nodes = prepared_.geometry().nodes();
    summary.steps = conductor_.solver().rounds();
    summary.results = {{"memory_bytes", static_cast<std::int64_t>(prepared_.device_bytes())}};
    const std::vector<double>& times_ms = activation_ms({kernel::record_mapped});
    summarise_wave(
        prepared_, case_, total_of(times_ms), summary.nodes,
        [&](std::string_view map, Slot slot) {
            return map == activation_map ? times_ms[slot] : duration_ms(slot, times_ms[slot], 90);
        },
        summary);
    if (!prepared_.plan().tuned.empty())
        summary.results["tuned_conductivity_S_per_m"] = prepared_.plan().tuned;
}

}  // namespace tecido
