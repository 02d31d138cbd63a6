#include "app/study_commands.hpp"

#include "app/placement.hpp"
#include "app/solve_case.hpp"
#include "base/interruption.hpp"
#include "parallel/ranks.hpp"
#include "run/storage/output_folder.hpp"
#include "studies/induction/induction.hpp"
#include "studies/trial/trial.hpp"

namespace tecido {

namespace {

constexpr const char* how_to_go_on =
    "\nThe study was interrupted. The same command goes on from the parts that are done.\n";

/// Gives the options their default folder.
CaseFile load_study(CommandOptions& options, std::string_view kind) {
    CaseFile file = load_case_file(options.input, options.overrides);
    if (options.out.empty()) options.out = fmt::format("out/{}-{}", file.name, kind);
    std::string whole = options.out + format_settings(file.settings);
    for (const std::optional<Setting>& study : {file.fit, file.induction, file.trial})
        whole += format_settings(study.value_or(Setting()));
    refuse_other_ranks("cases or folders", whole);
    return file;
}

void print_at_once(const std::string& text) {
    fmt::print("{}", text);
    std::fflush(stdout);
}

void name_results(const CommandOptions& options, const char* kind, const char* file_name) {
    tell(options, fmt::format("{:<8} {}\n{}", kind, (std::filesystem::path(options.out) / file_name).string(),
                              describe_results(options.out)));
}

/// Gives the options with their folder.
CommandOptions run_study(CommandOptions options, std::string_view kind,
                         void (*run)(CaseFile, const StudyOptions&)) {
    const PartingWords on_signal(how_to_go_on);
    CaseFile file = load_study(options, kind);
    const Seat seat = take_seat(options, 0, 1);
    tell(options, fmt::format("device   {}\n", seat.device->name()));
    run(std::move(file),
        {options.out, options.overwrite, *seat.device, seat.threads, all_ranks(), print_at_once});
    return options;
}

}  // namespace

void fit_case(CaseFile file, const CommandOptions& options, decltype(FitOptions::say) say,
              decltype(FitOptions::own_cost) own_cost) {
    const Seat seat = take_seat(options, 0, 1);
    CommandOptions of_beats = options;
    of_beats.is_alone = true;
    of_beats.gpu = seat.gpu;
    of_beats.threads = seat.threads;
    const auto run = [&](CaseFile beat, RunOptions& own) { solve_case(std::move(beat), of_beats, &own); };
    run_fit(std::move(file),
            {{options.out, options.overwrite, *seat.device, seat.threads, all_ranks(), std::move(say)},
             run,
             std::move(own_cost)});
}

void fit_command(const CommandOptions& options) {
    const PartingWords on_signal(how_to_go_on);
    CommandOptions own = options;
    fit_case(load_study(own, "fit"), own, print_at_once);
    name_results(own, "case", "fitted.toml");
}

void induce_command(const CommandOptions& options) {
    name_results(run_study(options, "induction", run_induction), "case", "ablated.toml");
}

void trial_command(const CommandOptions& options) {
    name_results(run_study(options, "trial", run_trial), "table", "trial.csv");
}

}  // namespace tecido
