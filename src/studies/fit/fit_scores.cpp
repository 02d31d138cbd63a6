#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/tables/csv_writer.hpp"
#include "studies/fit/fit_results.hpp"
#include "studies/fit/refinement.hpp"

namespace tecido {

namespace {

/// Of some leads together.
struct WaveScore {
    double correlation = NAN;  ///< their mean
    double error_mV = NAN;
    double relative_error = NAN;

    [[nodiscard]] nlohmann::ordered_json json() const {
        return {{"correlation", correlation}, {"rms_error_mV", error_mV}, {"relative_error", relative_error}};
    }
};

WaveScore score_leads(const Targets& targets, const FitMember& member, const std::vector<int>& leads,
                      const std::optional<TimeSpan>& span) {
    if (!targets.beat || !span || leads.empty()) return {};
    const double gain = targets.gain_of(member.prediction, member.comparison);
    Eigen::Array3d means = Eigen::Array3d::Zero();
    for (const int lead : leads) {
        const auto [correlation, error_mV, size_mV] = targets.score(member.prediction, gain, lead, *span);
        means += Eigen::Array3d(correlation, error_mV * error_mV, size_mV * size_mV) /
                 static_cast<double>(leads.size());
    }
    return {means[0], std::sqrt(means[1]), std::sqrt(means[1] / means[2])};
}

std::vector<int> fitted_leads(const Targets& targets, const FitMember& member) {
    std::vector<int> leads;
    for (int lead = 0; lead < std::ssize(targets.leads); ++lead) {
        if (std::ranges::count(member.comparison.left_out, lead) == 0) leads.push_back(lead);
    }
    return leads;
}

double map_error_ms(const Targets& targets, const FitMember& member) {
    return targets.points_mm.empty()
               ? NAN
               : targets.point_errors_ms(member.prediction).norm() / std::sqrt(targets.points_mm.size());
}

void write_lead_tables(FitFiles& files, const TypicalBeat& beat) {
    const Targets& targets = files.problem.targets;
    const FitMember& best = files.outcome.members[0];
    const double gain = targets.gain_of(best.prediction, best.comparison);
    std::vector<std::string> header = {"time_ms"};
    std::vector<std::vector<double>> rows(targets.times.count);
    for (int sample = 0; sample < targets.times.count; ++sample) rows[sample] = {targets.times.at(sample)};
    CsvWriter scores(files.folder.claim("scores.csv"),
                     {"lead", "fitted", "qrs_correlation", "qrs_rms_error_mV", "t_wave_correlation",
                      "t_wave_rms_error_mV"},
                     true);
    for (int lead = 0; lead < std::ssize(targets.leads); ++lead) {
        header.insert(header.end(), {"measured." + targets.leads[lead], "fitted." + targets.leads[lead]});
        for (int sample = 0; sample < targets.times.count; ++sample)
            rows[sample].insert(rows[sample].end(), {targets.measured_mV(sample, lead),
                                                     gain * best.prediction.ecg_mV(sample, lead)});
        const WaveScore qrs = score_leads(targets, best, {lead}, beat.qrs);
        const WaveScore t_wave = score_leads(targets, best, {lead}, beat.t_wave);
        scores.append_labelled(
            {targets.leads[lead], std::ranges::count(best.comparison.left_out, lead) > 0 ? "no" : "yes"},
            std::array{qrs.correlation, qrs.error_mV, t_wave.correlation, t_wave.error_mV});
    }
    scores.flush();
    CsvWriter(files.folder.claim("leads.csv"), header, true).append(rows);

    files.summary["gain"] = gain;
    files.summary["shift_ms"] = best.guess.lead_ms();
    const auto report = [&](const char* key, const char* label, const TimeSpan& span) {
        const WaveScore score = score_leads(targets, best, fitted_leads(targets, best), span);
        (files.summary[key] = {{"from_ms", span.from_ms}, {"to_ms", span.to_ms}}).update(score.json());
        if (!(score.correlation > 0.8 && score.relative_error < 0.75))
            warn(
                fmt::format("the fit does not explain the {}. Check the electrodes' frame and the leads, or "
                            "allow more sites and wider bounds.",
                            label));
        files.lines += fmt::format(
            "{:<8} a mean correlation of {:.3f}, and an RMS error of {:.3f} mV or {:.0f}% at a gain of "
            "{:.3g}\n",
            label, score.correlation, score.error_mV, 100 * score.relative_error, gain);
    };
    report("qrs", "QRS", beat.qrs);
    if (beat.t_wave) report("t_wave", "T wave", *beat.t_wave);
    if (best.guess.lead_ms() != 0)
        files.lines += fmt::format("shift    the case's time is {:.1f} ms ahead of the recording's\n",
                                   best.guess.lead_ms());
}

}  // namespace

void write_scores(FitFiles& files) {
    const Targets& targets = files.problem.targets;
    const std::vector<FitMember>& members = files.outcome.members;
    if (targets.beat) write_lead_tables(files, *targets.beat);
    if (!targets.points_mm.empty()) {
        files.summary["map"] = {{"rms_error_ms", map_error_ms(targets, members[0])},
                                {"offset_ms", (members[0].prediction.points_ms - targets.points_ms).mean()}};
        files.lines += fmt::format("map      an RMS error of {:.2f} ms\n", map_error_ms(targets, members[0]));
    }
    files.summary["cost"] =
        cost_of(files.problem, members[0].guess, members[0].prediction, members[0].comparison);
    files.summary["ensemble"]["members"] = members.size();
    const std::optional<TimeSpan> qrs = targets.beat ? std::optional(targets.beat->qrs) : std::nullopt;
    const std::optional<TimeSpan> t_wave = targets.beat ? targets.beat->t_wave : std::nullopt;
    CsvWriter table(files.folder.claim("ensemble.csv"),
                    {"member", "left_out", "cost", "qrs_correlation", "t_wave_correlation",
                     "left_out_qrs_correlation", "left_out_t_wave_correlation", "map_rms_error_ms"},
                    true);
    std::vector<double> held_out;
    for (int number = 0; const FitMember& member : members) {
        const std::vector<int>& left_out = member.comparison.left_out;
        std::vector<std::string> names;
        names.reserve(left_out.size());
        for (const int lead : left_out) names.push_back(targets.leads[lead]);
        const std::array values = {
            cost_of(files.problem, member.guess, member.prediction, member.comparison),
            score_leads(targets, member, fitted_leads(targets, member), qrs).correlation,
            score_leads(targets, member, fitted_leads(targets, member), t_wave).correlation,
            score_leads(targets, member, left_out, qrs).correlation,
            score_leads(targets, member, left_out, t_wave).correlation,
            map_error_ms(targets, member)};
        table.append_labelled({std::to_string(++number), join(names, " ")}, values);
        if (!left_out.empty()) held_out.push_back(values[3]);
    }
    table.flush();
    if (held_out.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(held_out);
    files.summary["ensemble"]["left_out_qrs_correlation"] = {{"lowest", lowest}, {"highest", highest}};
    files.lines +=
        fmt::format("left out a lead that a member did not see has a QRS correlation of {:.2f} to {:.2f}\n",
                    lowest, highest);
}

}  // namespace tecido
