#include "app/study_commands.hpp"

#include "app/placement.hpp"
#include "app/solve_case.hpp"
#include "parallel/ranks.hpp"
#include "run/storage/output_folder.hpp"
#include "studies/induction/induction.hpp"

namespace tecido {

namespace {

/// Gives the options their default folder.
CaseFile load_study(CommandOptions& options, std::string_view kind) {
    CaseFile file = load_case_file(options.input, options.overrides);
    if (options.out.empty()) options.out = fmt::format("out/{}-{}", file.name, kind);
    refuse_other_ranks("cases or folders", options.out + format_settings(file.settings) + format_settings(file.fit.value_or(Setting())) + format_settings(file.induction.value_or(Setting())));
    return file;
}

void print_at_once(const std::string& text) {
    fmt::print("{}", text);
    std::fflush(stdout);
}

void name_results(const CommandOptions& options, const char* case_name) {
    tell(options, fmt::format("case     {}\n{}", (std::filesystem::path(options.out) / case_name).string(), describe_results(options.out)));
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
    run_fit(std::move(file), {{options.out, options.overwrite, *seat.device, seat.threads, all_ranks(), std::move(say)}, run, std::move(own_cost)});
}

void fit_command(const CommandOptions& options) {
    CommandOptions own = options;
    fit_case(load_study(own, "fit"), own, print_at_once);
    name_results(own, "fitted.toml");
}

void induce_command(const CommandOptions& options) {
    CommandOptions own = options;
    CaseFile file = load_study(own, "induction");
    const Seat seat = take_seat(own, 0, 1);
    tell(own, fmt::format("device   {}\n", seat.device->name()));
    run_induction(std::move(file), {own.out, own.overwrite, *seat.device, seat.threads, all_ranks(), print_at_once});
    name_results(own, "ablated.toml");
}

}  // namespace tecido
