#include "physics/cells/cell_simulation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "run/run.hpp"

namespace tecido {

std::vector<std::pair<std::string, std::optional<double>>> list_biomarkers(const Biomarkers& beat,
                                                                           const PreparedCells& prepared) {
    std::vector<std::pair<std::string, std::optional<double>>> markers = {
        {"v_rest_mV", beat.rest_mV},       {"v_peak_mV", beat.peak_mV},
        {"upstroke_ms", beat.upstroke_ms}, {"upstroke_mV_per_ms", beat.upstroke_mV_per_ms},
        {"apd50_ms", beat.apd50_ms},       {"apd90_ms", beat.apd90_ms}};
    if (prepared.plan->splits_beats) markers.emplace_back("cycle_length_ms", beat.cycle_length_ms);
    markers.emplace_back("ead_mV", beat.ead_mV);
    for (std::size_t index = 0; const auto& biomarker : prepared.settings.biomarkers)
        markers.emplace_back(biomarker.first,
                             beat.integrals.empty() ? std::nullopt : std::optional(beat.integrals[index++]));
    return markers;
}

std::unique_ptr<Simulation> PreparedCells::simulate(Run& run) const {
    return std::make_unique<CellSimulation>(*this, run);
}

CellSimulation::CellSimulation(const PreparedCells& prepared, Run& run)
    : batch(run.part.device, *prepared.plan, run.compile([&] {
          return load_batch_kernel(run.part.device, prepared.plan->program, prepared.plan->splits_beats);
      }),
            prepared.inputs),
      members(prepared.settings.population ? prepared.inputs.size() : 0),
      prepared_(prepared),
      device_(run.part.device) {
    const PacingSettings& pacing = prepared.settings.pacing;
    const double whole = std::floor(in_steps(prepared.settings.end_ms - pacing.start_ms, pacing.period_ms));
    reported_beat_ = static_cast<int>(std::clamp<double>(whole, 1, pacing.beats));
}

void CellSimulation::step(double /*until_ms*/) {
    const PacingSettings& pacing = prepared_.settings.pacing;
    const bool splits_beats = prepared_.plan->splits_beats;
    if (beats_run_++ == 0) {
        batch.advance_to(pacing.start_ms, 0);
        if (splits_beats) batch.begin_beat();
        if (!splits_beats && (members.empty() || reported_beat_ <= 2)) batch.find_rests();
    }
    const double end_ms =
        is_over() ? prepared_.settings.end_ms : pacing.start_ms + beats_run_ * pacing.period_ms;
    splits_beats ? batch.advance_to(end_ms, 0) : run_beat(batch, prepared_.pulse, end_ms);
    device_.synchronize();
    if (splits_beats) {
        measure_own_beats();
    } else {
        members.empty() ? measure_cell() : measure_members();
    }
    if (is_over() && !members.empty()) finish_members();
}

void CellSimulation::measure_own_beats() {
    // A lone cell's beats are listed even if the run stops early.
    if (!is_over() && !members.empty()) return;
    reported_beat_ = 1;
    batch.for_each_own_beats([&](int cell, int count, std::span<const Biomarkers> last) {
        // The end of the run usually cuts the last beat short.
        const int cut_short = last.size() > 1 && !last.back().apd90_ms ? 1 : 0;
        const std::size_t reported = last.size() - 1 - cut_short;
        reported_beat_ = std::max(reported_beat_, count - cut_short);
        if (members.empty()) return beats.assign(last.begin(), last.end());
        members[cell].beat = last[reported];
        if (reported > 0) members[cell].previous_apd90_ms = last[reported - 1].apd90_ms;
    });
}

void CellSimulation::measure_members() {
    if (beats_run_ != reported_beat_ && beats_run_ != reported_beat_ - 1) return;
    for (auto member = members.begin(); const Biomarkers& beat : batch.biomarkers()) {
        member->previous_apd90_ms = std::exchange(member->beat, beat).apd90_ms;
        ++member;
    }
}

void CellSimulation::finish_members() {
    const std::vector<std::optional<CellFailure>> failures = batch.failures();
    const std::vector<std::vector<double>> inputs = batch.inputs();
    for (std::size_t index = 0; index < members.size(); ++index) {
        members[index].failure = failures[index];
        members[index].recorded = evaluate(prepared_.ode.recorded, inputs[index]);
    }
}

void CellSimulation::measure_cell() {
    if (batch.failures()[0]) return;
    beats.push_back(batch.biomarkers()[0]);
    const std::optional<RestitutionSettings>& protocol = prepared_.settings.restitution;
    if (!is_over() || !protocol) return;
    batch.trace(0, 1, false, nullptr);
    restitution = protocol->protocol == RestitutionSettings::Protocol::dynamic
                      ? dynamic_restitution(batch, prepared_.pulse, protocol->beats, protocol->intervals_ms)
                      : s1s2_restitution(batch, prepared_.pulse, prepared_.settings.pacing.period_ms,
                                         protocol->intervals_ms);
}

std::optional<RunFailure> CellSimulation::check() {
    const std::optional<CellFailure> failure = members.empty() ? batch.failures()[0] : std::nullopt;
    if (!failure) return std::nullopt;
    return RunFailure{
        failure->time_ms,
        fmt::format("{} of {} became NaN or infinite at {:.6g} ms.",
                    prepared_.ode.state_names[failure->state], prepared_.ode.source, failure->time_ms),
        "Check the stimulus and the parameters, or try method.precision = \"double\"."};
}

std::vector<double> CellSimulation::durations_ms() const {
    std::vector<double> durations;
    for (const MemberResult& member : members) {
        if (!member.failure && member.beat.apd90_ms) durations.push_back(*member.beat.apd90_ms);
    }
    return durations;
}

std::string CellSimulation::advice_on_stimulus() const {
    const double polarity = prepared_.plan->polarity;
    if (prepared_.pulse.charge_mV() * polarity >= 0) return "Try a stronger or a longer stimulus.";
    return polarity > 0
               ? "Check the sign of the stimulus: a positive current depolarises, whatever the sign of the "
                 "model's own."
               : "Check the sign of the stimulus: this model fires downwards, and needs a negative current.";
}

void CellSimulation::summarise(Summary& summary) const {
    summary.nodes = std::ssize(prepared_.inputs);
    summary.steps = batch.mean_steps();
    summary.results["beat"] = reported_beat_;
    summary.lines = fmt::format("beat {:<3} ", reported_beat_);
    members.empty() ? summarise_cell(summary) : summarise_members(summary);
}

void CellSimulation::summarise_members(Summary& summary) const {
    const std::vector<double> durations = durations_ms();
    const auto failed =
        std::ranges::count_if(members, [](const MemberResult& member) { return member.failure.has_value(); });
    if (failed > 0)
        warn(fmt::format(
            "{} of {} members became NaN or infinite; the status column of population.csv says where.",
            failed, members.size()));
    const auto fired = [](const MemberResult& member) { return member.beat.upstroke_ms.has_value(); };
    if (prepared_.pulse.charge_mV() * prepared_.plan->polarity < 0 && std::ranges::none_of(members, fired))
        warn("no member fired. " + advice_on_stimulus());
    std::optional<double> mean_ms;
    std::optional<double> deviation_ms;
    std::optional<double> shortest_ms;
    std::optional<double> longest_ms;
    if (const auto count = static_cast<double>(durations.size()); count > 0) {
        mean_ms = std::accumulate(durations.begin(), durations.end(), 0.0) / count;
        double squares = 0;
        for (const double duration : durations) squares += std::pow(duration - *mean_ms, 2);
        if (count > 1) deviation_ms = std::sqrt(squares / (count - 1));
        shortest_ms = std::ranges::min(durations);
        longest_ms = std::ranges::max(durations);
    }
    const auto with_eads =
        std::ranges::count_if(members, [](const MemberResult& member) { return member.beat.ead_beats > 0; });
    summary.results["population"] = {{"ok", durations.size()},
                                     {"failed", failed},
                                     {"with_eads", with_eads},
                                     {"mean_apd90_ms", or_null(mean_ms)},
                                     {"sd_apd90_ms", or_null(deviation_ms)},
                                     {"shortest_apd90_ms", or_null(shortest_ms)},
                                     {"longest_apd90_ms", or_null(longest_ms)}};
    summary.lines +=
        fmt::format("{} of {} members have an APD90: mean {}, from {} to {}\n", durations.size(),
                    members.size(), format_ms(mean_ms), format_ms(shortest_ms), format_ms(longest_ms));
    if (with_eads > 0) summary.lines += fmt::format("EADs     in {} of them\n", with_eads);
}

void CellSimulation::summarise_cell(Summary& summary) const {
    const Biomarkers& beat = beats.at(reported_beat_ - 1);
    for (const auto& [name, value] : list_biomarkers(beat, prepared_)) {
        // The user's names must not take the place of the summary's own.
        const bool is_users = std::ranges::count(prepared_.settings.biomarkers, name,
                                                 &std::pair<std::string, std::string>::first) > 0;
        (is_users ? summary.results["biomarkers"] : summary.results)[name] = or_null(value);
    }
    summary.results["ead_beats"] = beats.back().ead_beats;
    summary.lines += fmt::format("rest {:.2f} mV, peak {:.2f} mV, APD50 {}, APD90 {}\n", beat.rest_mV,
                                 beat.peak_mV, format_ms(beat.apd50_ms), format_ms(beat.apd90_ms));
    for (std::size_t index = 0; const auto& [name, unit] : prepared_.settings.biomarkers)
        summary.lines += fmt::format("{:<8} {:.6g} {}\n", name, beat.integrals.at(index++), unit);
    if (beats.back().ead_beats > 0)
        summary.lines += fmt::format("EADs     in {} of {} beats\n", beats.back().ead_beats, beats.size());
    if (beat.cycle_length_ms)
        summary.lines += fmt::format("cycle    {} since the beat before\n", format_ms(beat.cycle_length_ms));
    if (const double charge_mV = prepared_.pulse.charge_mV(); charge_mV != 0 && !beat.upstroke_ms) {
        const double height =
            prepared_.plan->polarity * (beat.rest_mV - prepared_.inputs[0][CellInputs::voltage]);
        warn(reported_beat_ == 1 && height > 0.36 * prepared_.plan->amplitude_mV
                 ? "the cell had fired by itself before the pulse. Give a later start, or more beats."
             : reported_beat_ == 1 || charge_mV * prepared_.plan->polarity < 0
                 ? "the cell did not fire. " + advice_on_stimulus()
                 : "the cell did not fire in its last beat. Try a longer period, or a "
                   "stronger stimulus; beats.csv has every beat.");
    } else if (beat.upstroke_ms && !beat.apd90_ms) {
        warn("the cell had not repolarised by the end of the beat. Give a later end or a longer period.");
    }
    if (!prepared_.settings.restitution) return;
    const std::optional<double> slope = steepest_slope(restitution);
    summary.results["steepest_restitution"] = or_null(slope);
    if (!slope) return warn("the restitution curve has fewer than two points. Give longer intervals.");
    summary.lines += fmt::format("slope    of the restitution curve, at its steepest: {:.3f}\n", *slope);
}

}  // namespace tecido
