#include "app/fit_command.hpp"

#include "app/placement.hpp"
#include "app/solve_case.hpp"
#include "parallel/ranks.hpp"
#include "run/storage/output_folder.hpp"

namespace tecido {

void fit_case(CaseFile file, const CommandOptions& options, decltype(FitOptions::say) say,
              decltype(FitOptions::own_cost) own_cost) {
    const Seat seat = take_seat(options, 0, 1);
    CommandOptions of_beats = options;
    of_beats.is_alone = true;
    of_beats.gpu = seat.gpu;
    of_beats.threads = seat.threads;
    const auto run = [&](CaseFile beat, RunOptions& own) { solve_case(std::move(beat), of_beats, &own); };
    run_fit(std::move(file), {options.out, options.overwrite, *seat.device, seat.threads, all_ranks(), run,
                              std::move(say), std::move(own_cost)});
}

void fit_command(const CommandOptions& options) {
    CaseFile file = load_case_file(options.input, options.overrides);
    CommandOptions own = options;
    if (own.out.empty()) own.out = "out/" + file.name + "-fit";
    refuse_other_ranks("cases or folders", own.out + format_settings(file.settings) +
                                               format_settings(file.fit.value_or(Setting())));
    fit_case(std::move(file), own, [](const std::string& text) {
        fmt::print("{}", text);
        std::fflush(stdout);
    });
    tell(own, fmt::format("case     {}\n{}", (std::filesystem::path(own.out) / "fitted.toml").string(),
                          describe_results(own.out)));
}

}  // namespace tecido
