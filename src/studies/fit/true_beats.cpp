#include "studies/fit/true_beats.hpp"

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/job.hpp"
#include "formats/tables/table_lines.hpp"
#include "studies/fit/fit_results.hpp"

namespace tecido {

namespace {

std::string probe_of(std::size_t point) { return fmt::format("mapped_{}", point + 1); }

}  // namespace

CaseFile TrueBeats::case_of(const Guess& guess, const std::string& physics, bool is_coarse,
                            const Prediction& cheap) const {
    CaseFile file = inputs_.case_of(guess, physics, is_coarse);
    std::map<std::string, Setting>& output = file.settings.members["output"].members;
    if (!inputs_.targets().leads.empty()) output["trace_every"] = Setting::of("1 ms");
    if (is_coarse)
        file.settings.members["output"] = {.members = {{"trace_every", Setting::of("1 ms")},
                                                       {"maps", Setting::of_flag(false)},
                                                       {"pictures", Setting::of_flag(false)}}};
    // A mapped point may lie in a cavity, so its probe is at the node that stands for it.
    for (std::size_t point = 0;
         const int node : nearest_nodes(*cheap.nodes_mm, inputs_.targets().points_mm)) {
        std::vector<Setting> position;
        for (const double along_mm : (*cheap.nodes_mm)[node])
            position.push_back(Setting::of(fmt::format("{:.6g} mm", along_mm)));
        file.settings.members["probes"].members[probe_of(point++)] = Setting::of(position);
    }
    return file;
}

void TrueBeats::solve(CaseFile file) {
    Job listener(false, Job::current());
    const Job::Scope scope(&listener);
    std::string settings = format_settings(file.settings);
    in_folder_.clear();
    RunOptions run{.folder = options_.folder / fitted_run_name, .overwrite = true};
    options_.run(std::move(file), run);
    in_folder_ = std::move(settings);
    warnings_ = listener.warnings();
}

Prediction TrueBeats::read_results(const Guess& guess) const {
    const Targets& targets = inputs_.targets();
    const std::filesystem::path folder = options_.folder / fitted_run_name;
    Prediction truth{Eigen::MatrixXd::Zero(targets.times.count, std::ssize(targets.leads)),
                     targets.points_ms};
    for (CsvReader table(folder / "ecg.csv"); truth.ecg_mV.size() > 0 && table.next();) {
        // Each row is shared between the two samples around it.
        const double place =
            (table.number(0) - guess.lead_ms() - targets.times.first_ms) / SampleTimes::step_ms;
        for (const double sample : {std::floor(place), std::floor(place) + 1}) {
            for (int lead = 0; lead < truth.ecg_mV.cols() && sample >= 0 && sample < targets.times.count;
                 ++lead)
                truth.ecg_mV(static_cast<int>(sample), lead) +=
                    (1 - std::abs(place - sample)) / SampleTimes::step_ms *
                    table.number(std::ranges::find(table.header(), targets.leads[lead]) -
                                 table.header().begin());
        }
    }
    const nlohmann::json summary = nlohmann::json::parse(read_bytes(folder / summary_name));
    for (int point = 0; point < truth.points_ms.size(); ++point) {
        const nlohmann::json& time_ms = summary.at("probes").at(probe_of(point)).at("activation_ms");
        truth.points_ms[point] = time_ms.is_number() ? time_ms.get<double>() - guess.delay_ms() : -1;
    }
    return truth;
}

Prediction TrueBeats::run(const Guess& guess, const std::string& physics, bool is_coarse, Prediction cheap) {
    CaseFile file = case_of(guess, physics, is_coarse, cheap);
    const std::string key = fmt::format(
        "beat {}", checksum_of(format_settings(file.settings) + fmt::format("{}", guess.shift_ms)));
    if (!progress_.find(key)) {
        solve(std::move(file));
        const Prediction truth = read_results(guess);
        progress_.add(
            key, {{"ecg_mV", std::vector(truth.ecg_mV.data(), truth.ecg_mV.data() + truth.ecg_mV.size())},
                  {"points_ms", std::vector(truth.points_ms.begin(), truth.points_ms.end())}});
    }
    const nlohmann::json truth = progress_.find(key).value();
    for (Eigen::Index at = 0; at < cheap.ecg_mV.size(); ++at) cheap.ecg_mV(at) = truth.at("ecg_mV").at(at);
    for (Eigen::Index at = 0; at < cheap.points_ms.size(); ++at) {
        // A point that the wave had not reached by the end keeps its cheap time.
        if (const double time_ms = truth.at("points_ms").at(at); time_ms >= 0) cheap.points_ms[at] = time_ms;
    }
    return cheap;
}

std::vector<std::string> TrueBeats::keep(const Guess& guess, const std::string& physics,
                                         const Prediction& cheap) {
    if (CaseFile file = case_of(guess, physics, false, cheap); format_settings(file.settings) != in_folder_)
        solve(std::move(file));
    return warnings_;
}

}  // namespace tecido
