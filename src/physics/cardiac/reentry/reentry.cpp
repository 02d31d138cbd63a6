#include "physics/cardiac/reentry/reentry.hpp"

#include "base/quantile.hpp"
#include "base/side_work.hpp"
#include "physics/cardiac/reentry/rhythm.hpp"

namespace tecido {

namespace {

constexpr double fastest_tip_mm_per_ms = 0.6;
constexpr double rotor_radius_mm = 1.5;

void describe_rhythm(const VoltageRecord& record, const ReentrySettings& settings,
                     const Excitations& excitations, Reentry& into) {
    for (const VoltageRecord::Level level : record[0])
        into.beats.push_back(level == VoltageRecord::no_cell ? std::nanf("") : 0);
    int last_sample = 0;
    for (int number = 0; number < excitations.size(); ++number) {
        const Excitation& each = excitations[number];
        if (!each.is_beat) continue;
        last_sample = std::max(last_sample, each.sample);
        if (record.time_ms(each.sample) > settings.last_pulse_ms) ++into.beats[each.slot];
    }
    into.summary.beats = static_cast<int>(quantile(into.beats, 0.99).value_or(0));
    if (last_sample > 0)
        into.summary.duration_ms = std::max(0.0, record.time_ms(last_sample) - settings.last_pulse_ms);
    // The silence after an episode would look like a slow rhythm.
    into.frequency_Hz = dominant_frequencies_Hz(record, excitations, last_sample, settings.band_Hz);
}

void describe_waves(const VoltageRecord& record, const ReentrySettings& settings, const TissueGraph& graph,
                    std::vector<StimulusReach> stimuli, Reentry& into) {
    const auto excitations = std::make_shared<Excitations>(record, settings.threshold_mV.has_value());
    mark_stimulated(*excitations, record, stimuli);
    into.verdict = start_beside(
        [&record, &graph, excitations, stimuli = std::move(stimuli), pulse_ms = settings.last_pulse_ms] {
            const std::vector<TracedWave> waves = trace_waves(*excitations, record, graph, stimuli);
            return judge_waves(*excitations, waves, record, graph.neighbours, pulse_ms);
        });
    describe_rhythm(record, settings, *excitations, into);
}

std::vector<double> excited_fractions_of(const VoltageRecord& record) {
    const auto cells = record.slots() - std::ranges::count(record[0], VoltageRecord::no_cell);
    std::vector<double> fractions(record.samples());
    parallel_ranges(record.samples(), 1, [&](std::int64_t sample, std::int64_t) {
        const auto excited =
            std::ranges::count_if(record[static_cast<int>(sample)], [](auto level) { return level >= 0; });
        fractions[sample] = static_cast<double>(excited) / static_cast<double>(cells);
    });
    return fractions;
}

/// Finds the singularities and filaments, with their tracks, and maps where they stay.
void describe_phase(const VoltageRecord& record, double rotor_life_ms, const TissueGraph& graph,
                    const SurfacePieces& pieces, Reentry& into) {
    // No rotor begins and ends between two searches.
    const auto stride =
        static_cast<int>(std::clamp<double>(rotor_life_ms / record.every_ms() / 2, 1, record.samples()));
    std::vector<Hole> holes = find_circled_tunnels(record, stride, graph, pieces);
    into.filaments = find_filaments(record, graph, pieces, holes);
    std::ranges::move(find_open_holes(graph, pieces), std::back_inserter(holes));
    into.singularities = find_singularities(record, graph, holes);

    const double reach_mm = fastest_tip_mm_per_ms * record.every_ms() + 2 * graph.geometry.spacing_mm();
    for (const int span : track_singularities(into.singularities, reach_mm))
        into.singularity_lives_ms.push_back(span * record.every_ms());
    for (const int span : track_filaments(into.filaments, reach_mm))
        into.filament_lives_ms.push_back(span * record.every_ms());

    std::vector<Singularity> of_rotors;
    std::ranges::copy_if(into.singularities, std::back_inserter(of_rotors), [&](const Singularity& each) {
        return into.singularity_lives_ms[each.track] >= rotor_life_ms;
    });
    into.rotor_share = count_visits(of_rotors, graph, pieces.triangles_at, rotor_radius_mm);
    const auto searched = static_cast<float>(std::max(1, record.samples() - record.delay()));
    for (Slot slot = 0; slot < record.slots(); ++slot)
        into.rotor_share[slot] /= record[0][slot] == VoltageRecord::no_cell ? std::nanf("") : searched;
}

void count_by_sample(const VoltageRecord& record, Reentry& into) {
    ReentrySummary& summary = into.summary;
    into.singularity_counts.assign(std::min(record.delay(), record.samples()), std::nan(""));
    into.singularity_counts.resize(record.samples());
    into.filament_counts = into.filament_lengths_mm = into.singularity_counts;
    for (const Singularity& each : into.singularities)
        summary.most_singularities =
            std::max(summary.most_singularities, static_cast<int>(++into.singularity_counts[each.sample]));
    const int searched = std::max(1, record.samples() - record.delay());
    for (const Filament& each : into.filaments) {
        summary.most_filaments =
            std::max(summary.most_filaments, static_cast<int>(++into.filament_counts[each.sample]));
        into.filament_lengths_mm[each.sample] += each.length_mm;
        summary.mean_filament_length_mm += each.length_mm / searched;
    }
    summary.mean_singularities = static_cast<double>(into.singularities.size()) / searched;
    summary.mean_filaments = static_cast<double>(into.filaments.size()) / searched;
}

/// A rotor in a solid is its filament, and not the two ends that the surface shows.
void count_rotors(const TissueGraph& graph, double rotor_life_ms, Reentry& into) {
    std::vector<bool> is_in_solid(graph.neighbours.size());
    for (const Slot slot : graph.solids.entries) is_in_solid[slot] = true;
    std::vector<double> lives_ms = into.singularity_lives_ms;
    for (const Singularity& each : into.singularities) {
        if (std::ranges::all_of(each.around, [&](Slot slot) { return is_in_solid[slot]; }))
            lives_ms[each.track] = 0;
    }
    lives_ms.insert(lives_ms.end(), into.filament_lives_ms.begin(), into.filament_lives_ms.end());
    for (const double life_ms : lives_ms) {
        if (life_ms < rotor_life_ms) continue;
        ++into.summary.rotors;
        into.summary.longest_rotor_ms = std::max(into.summary.longest_rotor_ms, life_ms);
    }
}

/// A paced wave may take over a circuit, and then has no history of its own. A rotor that outlasts the run,
/// while beats go on, shows that nothing has ended.
void heed_live_rotors(const VoltageRecord& record, const ReentrySettings& settings, Reentry& into) {
    using enum ReentrySummary::Outcome;
    const int last = record.samples() - 1;
    const auto has_live = [&](const auto& items, const std::vector<double>& lives_ms) {
        return std::ranges::any_of(items, [&](const auto& each) {
            return each.sample == last && lives_ms[each.track] >= settings.rotor_life_ms;
        });
    };
    ReentrySummary& summary = into.summary;
    if (settings.last_pulse_ms + summary.duration_ms < record.time_ms(last - 2) ||
        !(has_live(into.singularities, into.singularity_lives_ms) ||
          has_live(into.filaments, into.filament_lives_ms)))
        return;
    if (summary.outcome == none) summary.outcome = undecided;
    if (summary.outcome == transient) summary.outcome = sustained;
}

}  // namespace

Reentry analyse_reentry(const VoltageRecord& record, const ReentrySettings& settings,
                        const TissueGraph& graph, const SurfacePieces& pieces,
                        std::vector<StimulusReach> stimuli) {
    Reentry found;
    side_by_side([&] { describe_waves(record, settings, graph, std::move(stimuli), found); },
                 [&] {
                     describe_phase(record, settings.rotor_life_ms, graph, pieces, found);
                     found.excited_fractions = excited_fractions_of(record);
                 });
    count_by_sample(record, found);
    count_rotors(graph, settings.rotor_life_ms, found);
    // Two beats may be those of the last two pulses, which are no rhythm.
    const bool has_rhythm = settings.from_ms < settings.last_pulse_ms || found.summary.beats > 2;
    if (!has_rhythm) conclude_reentry(record, settings, graph, found);
    if (has_rhythm || found.summary.cycle_length_ms) {
        side_by_side([&] { found.summary.median_frequency_Hz = quantile(found.frequency_Hz, 0.5); },
                     [&] { found.summary.highest_frequency_Hz = quantile(found.frequency_Hz, 0.99); });
    }
    return found;
}

void conclude_reentry(const VoltageRecord& record, const ReentrySettings& settings, const TissueGraph& graph,
                      Reentry& found) {
    if (!found.verdict.valid()) return;
    const Verdict verdict = found.verdict.get();
    found.summary.outcome = verdict.outcome;
    found.summary.cycle_length_ms = verdict.cycle_length_ms;
    if (verdict.focus) found.summary.focus_mm = graph.geometry.position_mm(*verdict.focus);
    heed_live_rotors(record, settings, found);
}

}  // namespace tecido
