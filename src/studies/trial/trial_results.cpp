#include "studies/trial/trial_results.hpp"

#include <cmath>

#include "base/log.hpp"
#include "base/quantile.hpp"
#include "base/version.hpp"
#include "formats/tables/csv_writer.hpp"
#include "render/pictures/interval_plot.hpp"
#include "render/pictures/line_plot.hpp"
#include "run/observers/report.hpp"

namespace tecido {

namespace {

using enum DosedCell::Status;

constexpr std::array status_names = {"ok", "early afterdepolarisation", "not repolarised",
                                     "no action potential", "failed"};

/// The median, and the ends of the 95% interval.
std::vector<double> spread_of(const std::vector<double>& values) {
    return {quantile(values, 0.5).value_or(NAN), quantile(values, 0.025).value_or(NAN),
            quantile(values, 0.975).value_or(NAN)};
}

/// The class of the median sample, or -1.
int median_risk(const std::array<double, 3>& shares) {
    return std::isnan(shares[0]) ? -1 : shares[2] >= 0.5 ? 2 : shares[0] > 0.5 ? 0 : 1;
}

/// One sample of a drug over all its doses.
struct SampleScore {
    double mean = 0;  ///< NaN unless every dose has a beat
    bool is_arrhythmic = false;
};

class TrialWriter {
public:
    TrialWriter(OutputFolder& folder, const TrialPlan& plan, std::span<const DosedCell> cells)
        : folder_(folder), plan_(plan), cells_(cells), thresholds_(plan.thresholds) {
        for (std::size_t drug = 0; drug < plan.drugs.size(); ++drug) scores_.push_back(score_samples(drug));
        if (plan.origin_of_thresholds == "fitted") fit_to_known_drugs();
        if (thresholds_) check_thresholds(*thresholds_);
    }

    std::string write(double total_s) {
        write_cells();
        write_doses();
        const auto& [name, unit] = plan_.scored();
        nlohmann::ordered_json summary = {
            {"format", summary_format}, {"version", version()}, {"cells", cells_.size()},
            {"biomarker", name},        {"unit", unit},         {"control", score_of(cells_[0])}};
        std::string lines = fmt::format("control  {} {:.4g} {}, APD90 {:.0f} ms\n", name, score_of(cells_[0]),
                                        unit, cells_[0].apd90_ms);
        if (thresholds_) {
            summary["thresholds"] = {{"low", thresholds_->low},
                                     {"high", thresholds_->high},
                                     {"origin", plan_.origin_of_thresholds}};
            lines += fmt::format("classes  part at {:.4g} and {:.4g} {}: {}\n", thresholds_->low,
                                 thresholds_->high, unit, plan_.origin_of_thresholds);
        }
        if (const auto [right, known] = count_known_drugs(); thresholds_ && known > 0) {
            summary["known_drugs"] = {{"total", known}, {"classed_rightly", right}};
            lines += fmt::format("         {} of the {} drugs of known risk get their class\n", right, known);
        }
        lines += write_drugs(summary["drugs"]);
        if (cells_[0].status != ok)
            warn(
                fmt::format("the drug-free cell has the status \"{}\", so the trial says little. Check the "
                            "model and the pacing.",
                            status_names.at(static_cast<std::size_t>(cells_[0].status))));
        summary.update({{"timing", {{"total_s", total_s}}}, {"warnings", take_warnings()}});
        const std::string text =
            summary.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
        if (plan_.cells.output.report) write_report(folder_, {plan_.source.name}, text);
        folder_.write(summary_name, text);
        return lines;
    }

private:
    [[nodiscard]] double score_of(const DosedCell& cell) const {
        return cell.status < no_action_potential ? cell.biomarkers[plan_.score] : NAN;
    }
    [[nodiscard]] std::string score_label() const {
        const auto& [name, unit] = plan_.scored();
        return fmt::format("{} ({})", name == "qnet" ? "qNet" : name, unit == "nC/uF" ? "nC/µF" : unit);
    }

    [[nodiscard]] std::vector<SampleScore> score_samples(std::size_t drug) const {
        std::vector<SampleScore> scores(plan_.drugs[drug].samples);
        for (std::size_t sample = 0; sample < scores.size(); ++sample) {
            for (std::size_t dose = 0; dose < plan_.multiples.size(); ++dose) {
                const DosedCell& cell = cells_[plan_.member(drug, dose, sample)];
                scores[sample].mean += score_of(cell) / static_cast<double>(plan_.multiples.size());
                scores[sample].is_arrhythmic |= cell.status == ead || cell.status == not_repolarised;
            }
        }
        return scores;
    }

    void fit_to_known_drugs() {
        std::vector<KnownScore> known;
        std::set<int> risks;
        for (auto scores = scores_.begin(); const Drug& drug : plan_.drugs) {
            for (const SampleScore& sample : *scores++) {
                if (!drug.known_risk || !drug.is_for_training || std::isnan(sample.mean)) continue;
                known.push_back({sample.mean, *drug.known_risk});
                risks.insert(*drug.known_risk);
            }
        }
        if (risks.size() == risk_names.size()) thresholds_ = fit_thresholds(known);
        if (!thresholds_)
            warn(
                "the cells of one whole class of known drugs have no beats, so no thresholds could be "
                "fitted.");
    }

    /// How many of the drugs of known risk get that class, and how many there are.
    [[nodiscard]] std::pair<int, int> count_known_drugs() const {
        std::pair<int, int> counts;
        for (auto scores = scores_.begin(); const Drug& drug : plan_.drugs) {
            counts.first += static_cast<int>(drug.known_risk == median_risk(shares_of_risks(*scores++)));
            counts.second += static_cast<int>(drug.known_risk.has_value());
        }
        return counts;
    }

    /// No class is better than one from thresholds that do not suit these cells.
    void check_thresholds(RiskThresholds thresholds) {
        const double control = score_of(cells_[0]);
        const int risk = std::isnan(control) ? 0 : thresholds.classify(control);
        const auto [right, known] = count_known_drugs();
        if (plan_.control_of_thresholds && !(std::abs(control / *plan_.control_of_thresholds - 1) < 0.03)) {
            warn(fmt::format(
                R"(the drug-free cell scores {:.4g}, but that of the published thresholds {:.4g}, so no drug gets a class. Set trial.thresholds = "fit".)",
                control, *plan_.control_of_thresholds));
            thresholds_.reset();
        } else if (plan_.origin_of_thresholds == "fitted" && (risk == 2 || 2 * right <= known)) {
            warn(
                fmt::format("the fitted thresholds class {} of the {} known drugs rightly, and the drug-free "
                            "cell as {} risk, so no drug gets a class. Check the known risks.",
                            right, known, risk_names.at(risk)));
            thresholds_.reset();
        } else if (risk > 0) {
            warn(fmt::format("by these thresholds, the drug-free cell itself has a{} {} risk.",
                             risk == 1 ? "n" : "", risk_names.at(risk)));
        }
    }

    void write_cells() {
        std::vector<std::string> header = {"drug", "status", "multiple", "sample", "apd90_ms"};
        for (const auto& biomarker : plan_.cells.biomarkers) header.push_back(biomarker.first);
        CsvWriter table(folder_.claim("cells.csv"), header, true);
        const auto add = [&](const std::string& drug, double multiple, std::size_t sample,
                             const DosedCell& cell) {
            std::vector<double> row = {multiple, static_cast<double>(sample + 1),
                                       cell.apd90_ms > 0 ? cell.apd90_ms : NAN};
            row.insert(row.end(), cell.biomarkers.begin(), cell.biomarkers.end());
            row.resize(header.size() - 2, NAN);
            table.append_labelled({drug, status_names.at(static_cast<std::size_t>(cell.status))}, row);
        };
        add("control", 0, 0, cells_[0]);
        for (auto cell = cells_.begin() + 1; const Drug& drug : plan_.drugs) {
            for (std::size_t at = 0; at < drug.samples * plan_.multiples.size(); ++at)
                add(drug.name, plan_.multiples[at / drug.samples], at % drug.samples, *cell++);
        }
        table.flush();
    }

    void write_doses() {
        const std::string& name = plan_.scored().first;
        CsvWriter table(folder_.claim("doses.csv"),
                        {"drug", "multiple", "concentration_nM", name, name + "_low", name + "_high",
                         "apd90_ms", "apd90_low_ms", "apd90_high_ms", "ead_share"},
                        true);
        LinePlot plot{plan_.source.name + ": medians of the samples",
                      "concentration (times Cmax)",
                      true,
                      {{score_label()}, {"APD90 (ms)"}}};
        for (std::size_t drug = 0; drug < plan_.drugs.size(); ++drug) {
            const Drug& own = plan_.drugs[drug];
            Curve& of_score = plot.panels[0].curves.emplace_back(Curve{own.name, {0}, {score_of(cells_[0])}});
            Curve& of_duration =
                plot.panels[1].curves.emplace_back(Curve{own.name, {0}, {cells_[0].apd90_ms}});
            for (std::size_t dose = 0; dose < plan_.multiples.size(); ++dose) {
                std::vector<double> scores;
                std::vector<double> durations_ms;
                double arrhythmic = 0;
                for (const DosedCell& cell : cells_.subspan(plan_.member(drug, dose, 0), own.samples)) {
                    scores.push_back(score_of(cell));
                    if (cell.apd90_ms > 0) durations_ms.push_back(cell.apd90_ms);
                    if (cell.status == ead || cell.status == not_repolarised) ++arrhythmic;
                }
                std::vector<double> row = {plan_.multiples[dose], plan_.multiples[dose] * own.cmax_nM};
                for (const auto& [curve, values] :
                     {std::pair{&of_score, &scores}, {&of_duration, &durations_ms}}) {
                    const std::vector<double> spread = spread_of(*values);
                    curve->x.push_back(row[0]);
                    curve->y.push_back(spread[0]);
                    row.insert(row.end(), spread.begin(), spread.end());
                }
                row.push_back(arrhythmic / static_cast<double>(own.samples));
                table.append_labelled({own.name}, row);
            }
        }
        table.flush();
        if (plan_.cells.output.pictures) write_line_plot(folder_.claim("doses.png"), plot);
    }

    /// The share of the samples that have a beat, in each class. All are NaN if there can be none.
    [[nodiscard]] std::array<double, 3> shares_of_risks(std::span<const SampleScore> scores) const {
        std::array<double, 3> shares = {};
        for (const SampleScore& sample : scores) {
            if (thresholds_ && (sample.is_arrhythmic || !std::isnan(sample.mean)))
                ++shares.at(sample.is_arrhythmic ? 2 : thresholds_->classify(sample.mean));
        }
        const double classed = shares[0] + shares[1] + shares[2];
        for (double& share : shares) share /= classed;
        return shares;
    }

    std::string write_drugs(nlohmann::ordered_json& summary) {
        const std::string& name = plan_.scored().first;
        CsvWriter table(folder_.claim("trial.csv"),
                        {"drug", "risk", "known_risk", "samples", name, name + "_low", name + "_high",
                         "low_share", "intermediate_share", "high_share", "ead_share"},
                        true);
        IntervalPlot plot{plan_.source.name + ": medians and 95% intervals",
                          score_label() + ", mean over the concentrations"};
        plot.rows.push_back(
            {"no drug", score_of(cells_[0]), score_of(cells_[0]), score_of(cells_[0]), "control", 3});
        if (thresholds_) plot.marks = {thresholds_->low, thresholds_->high};
        std::string lines;
        for (auto scores = scores_.begin(); const Drug& drug : plan_.drugs) {
            std::vector<double> means;
            std::ranges::transform(*scores, std::back_inserter(means), &SampleScore::mean);
            if (const auto silent =
                    std::ranges::count_if(means, [](double mean) { return std::isnan(mean); });
                silent > 0)
                warn(
                    fmt::format("{} of the {} samples of {} fail or give no action potential at some "
                                "concentration, and have no score. See cells.csv.",
                                silent, means.size(), drug.name));
            const std::vector<double> spread = spread_of(means);
            const std::array<double, 3> shares = shares_of_risks(*scores);
            const double ead_share =
                static_cast<double>(std::ranges::count_if(*scores++, &SampleScore::is_arrhythmic)) /
                static_cast<double>(means.size());
            const int risk = median_risk(shares);
            const std::string risk_name = risk < 0 ? "" : risk_names.at(risk);
            table.append_labelled(
                {drug.name, risk_name, drug.known_risk ? risk_names.at(*drug.known_risk) : ""},
                std::array{static_cast<double>(means.size()), spread[0], spread[1], spread[2], shares[0],
                           shares[1], shares[2], ead_share});
            summary[drug.name] = {{"risk", risk_name}, {"score", spread[0]}, {"ead_share", ead_share}};
            plot.rows.push_back({drug.name, spread[0], spread[1], spread[2],
                                 risk < 0 ? "" : risk_name + " risk",
                                 risk == 2   ? 1U
                                 : risk == 0 ? 2U
                                             : 0U});
            lines += fmt::format(
                "drug     {}: {:.4g} ({:.4g} to {:.4g}){}{}\n", drug.name, spread[0], spread[1], spread[2],
                risk < 0
                    ? ""
                    : fmt::format(", {} risk in {:.0f}% of the samples", risk_name, 100 * shares.at(risk)),
                ead_share > 0 ? fmt::format("; EADs in {:.0f}%", 100 * ead_share) : "");
        }
        table.flush();
        if (plan_.cells.output.pictures) write_interval_plot(folder_.claim("trial.png"), plot);
        return lines;
    }

    OutputFolder& folder_;
    const TrialPlan& plan_;
    std::span<const DosedCell> cells_;
    std::optional<RiskThresholds> thresholds_;
    std::vector<std::vector<SampleScore>> scores_;  ///< by drug
};

}  // namespace

std::string write_trial_results(OutputFolder& folder, const TrialPlan& plan, std::span<const DosedCell> cells,
                                double total_s) {
    return TrialWriter(folder, plan, cells).write(total_s);
}

}  // namespace tecido
