#include "studies/fit/fit_results.hpp"

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "render/pictures/ecg_paper.hpp"
#include "render/report/report_page.hpp"
#include "run/observers/report.hpp"

namespace tecido {

namespace {

std::string member_file(std::size_t number) {
    return number == 0 ? "fitted.toml" : fmt::format("member-{}.toml", number + 1);
}

void draw_leads(const FitFiles& files) {
    const Targets& targets = files.problem.targets;
    if (!targets.beat) return;
    EcgPaper paper{.title = files.inputs.file.name,
                   .first_ms = targets.times.first_ms,
                   .step_ms = SampleTimes::step_ms,
                   .leads = targets.leads};
    const auto add = [&](const char* name, Colour colour, double width_px, const Eigen::MatrixXd& ecg_mV) {
        EcgPaper::Trace& trace = paper.traces.emplace_back(EcgPaper::Trace{name, colour, width_px});
        for (const auto& lead : ecg_mV.colwise()) trace.leads_mV.emplace_back(lead.begin(), lead.end());
    };
    const auto with_gain = [&](const FitMember& member) -> Eigen::MatrixXd {
        return targets.gain_of(member.prediction, member.comparison) * member.prediction.ecg_mV;
    };
    for (const FitMember& member : std::span(files.outcome.members).subspan(1))
        add("ensemble", rgb(0x9CC3E6), 1, with_gain(member));
    add("measured", ink_colour, 2, targets.measured_mV);
    add("fitted", rgb(0x0060C0), 2, with_gain(files.outcome.members[0]));
    write_ecg_paper(files.folder.claim("leads.png"), files.folder.claim("leads.svg"), paper);
}

/// By slot of the problem's heart, and in the recording's time.
std::vector<SlotField> ensemble_maps(FitFiles& files) {
    const CoarseHeart& heart = *files.problem.heart;
    const std::vector<FitMember>& members = files.outcome.members;
    std::vector<SlotField> maps;
    const auto add = [&](const std::string& name, const Eigen::ArrayXf& by_node) {
        std::vector<float>& values =
            maps.emplace_back(
                    SlotField{name, std::vector(heart.prepared().geometry().numbering().owned, NAN)})
                .values;
        for (int node = 0; node < by_node.size(); ++node) values[heart.slots()[node]] = by_node[node];
    };
    Eigen::ArrayXXf times_ms(heart.slots().size(), members.size());
    Eigen::ArrayXXf apd90s_ms(heart.apd90s_ms.size(), members.size());
    for (int column = 0; const FitMember& member : members) {
        const Prediction& own = member.prediction;
        for (int node = 0; node < times_ms.rows(); ++node) {
            if (apd90s_ms.size() > 0)
                apd90s_ms(node, column) = own.activation_ms[node] < kernel::never ? own.apd90s_ms[node] : NAN;
            times_ms(node, column) = own.activation_ms[node] < kernel::never
                                         ? own.activation_ms[node] - static_cast<float>(member.guess.shift_ms)
                                         : NAN;
        }
        ++column;
    }
    const auto add_with_spread = [&](const std::string& name, const Eigen::ArrayXXf& values) {
        add(name + "_ms", values.col(0));
        if (members.size() < 2) return;
        const Eigen::ArrayXf spread = ((values.colwise() - values.rowwise().mean()).square().rowwise().sum() /
                                       static_cast<float>(members.size() - 1))
                                          .sqrt();
        add(name + "_spread_ms", spread);
        const double mean_ms =
            spread.isNaN().select(0, spread).sum() / static_cast<double>((!spread.isNaN()).count());
        files.summary["ensemble"][name + "_spread_ms"] = mean_ms;
        files.lines += fmt::format("spread   the ensemble's {} differs by {:.1f} ms at an average node\n",
                                   name == "apd90" ? "APD90" : name, mean_ms);
    };
    add_with_spread("activation", times_ms);
    if (apd90s_ms.size() > 0) add_with_spread("apd90", apd90s_ms);
    for (int column = 1; column < std::min<Eigen::Index>(times_ms.cols(), 12); ++column)
        add(fmt::format("member_{}_activation_ms", column + 1), times_ms.col(column));
    return maps;
}

}  // namespace

ResultNames fit_result_names(const FitSettings& fit) {
    ResultNames names;
    names.add_if(
        true,
        "leads.csv leads.png leads.svg scores.csv ensemble.csv parameters.csv sites.csv report.html maps.vti "
        "maps.vtu maps.vtkhdf activation.png activation_spread.png apd90.png apd90_spread.png");
    for (int number = 0; number < fit.members; ++number) names.files.insert(member_file(number));
    return names;
}

std::string write_fit_results(const FitInputs& inputs, const FitProblem& problem, const FitOutcome& outcome,
                              double total_s, OutputFolder& folder) {
    FitFiles files{inputs, problem, outcome, folder};
    files.summary = {{"format", summary_format}, {"version", version()}, {"physics", outcome.physics}};
    for (std::size_t number = 0; number < outcome.members.size(); ++number)
        folder.write(
            member_file(number),
            fmt::format("# {} of a fit by tecido {}.\n{}",
                        number == 0 ? "The result" : "Another member of the ensemble", version(),
                        format_settings(
                            inputs.case_of(outcome.members[number].guess, outcome.physics, false).settings)));
    write_scores(files);
    write_parameters(files);
    draw_leads(files);

    const std::vector<SlotField> maps = ensemble_maps(files);
    const std::unique_ptr<FieldOutput> output = problem.heart->prepared().output();
    output->write(folder.claim("maps" + output->extension()), maps, thread_count());
    std::vector<NodeField> shown;
    for (const SlotField& map : maps) {
        shown.push_back({map.name, map.values});
        if (map.name.starts_with("member")) continue;
        const std::string stem = map.name.substr(0, map.name.size() - 3);
        const std::string title = std::string(stem.starts_with("apd") ? "APD90" : "activation time") +
                                  (stem.ends_with("spread") ? ", deviation in the ensemble" : "");
        write_map_picture(folder.claim(stem + ".png"),
                          {inputs.file.name + ": " + title, "ms", "not activated", stem == "activation",
                           output->panels(map.values)});
    }
    PackedScene scene(output->scene(100'000, {}));
    scene.add_maps(shown);
    files.summary["timing"]["total_s"] = total_s;
    for (const std::string& warning : outcome.warnings) warn(warning);
    files.summary["warnings"] = take_warnings();
    const std::string summary =
        files.summary.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
    write_report(folder, {inputs.file.name}, summary, scene.text());
    folder.write(summary_name, summary);
    return files.lines;
}

}  // namespace tecido
