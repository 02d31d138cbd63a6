#include "app/solve_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "app/placement.hpp"
#include "base/checksum.hpp"
#include "base/host_limits.hpp"
#include "case/case_changes.hpp"
#include "case/memory_check.hpp"
#include "device/cuda_device.hpp"
#include "device/host_compiler.hpp"
#include "parallel/ranks.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

void refuse_options(const Physics& physics, const CaseFile& file, const CommandOptions& options) {
    if (options.hybrid && !physics.can_be_hybrid)
        throw InputError({"--hybrid"}, "it serves only cardiac tissue. Remove it.");
    if (!options.resume.empty() && !physics.has_checkpoints)
        throw InputError({"--resume"}, "this physics has no checkpoints. Remove it.");
    if (!physics.can_be_split && (options.parts != "1" || (all_ranks().size() > 1 && !options.is_alone)))
        throw InputError({file.file, 0, "physics"},
                         "\"{}\" runs on one device. Leave out --parts and mpirun.", physics.name);
}

void refuse_other_runs(const Provenance& inputs, const CommandOptions& options, const RunOptions* run) {
    if (options.is_alone || all_ranks().size() == 1) return;
    refuse_other_ranks("cases or input files", std::to_string(checksum_of(inputs)));
    refuse_other_ranks(
        "options",
        fmt::format("{}\n{}\n{} {} {} {} {} {}", run == nullptr ? "" : run->folder.value_or("").string(),
                    options.resume, options.overwrite, options.device, options.halo, options.aggregate,
                    options.hybrid, fmt::join(options.weights, ",")));
}

/// A GPU takes a while to start, which it may do while a large anatomy is read.
ReadCase read_case(const Physics& physics, CaseFile file, const CommandOptions& options) {
    if (options.device == "cpu" || options.is_alone || all_ranks().size() > 1 || affordable_threads() < 64)
        return physics.read(std::move(file));
    std::future<void> starting;
    std::promise<void> reading;  // its end wakes the other thread
    starting = std::async(std::launch::async, [read = reading.get_future()] {
        if (read.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) try_gpu(0);
    });
    return physics.read(std::move(file));
}

std::unique_ptr<PreparedCase> prepare_case(const ReadCase& source, const Part& part) {
    try {
        return source.prepare(part);
    } catch (const InputError&) {
        // If the GPU is not there after all, this throws, and the CPU may accept the case.
        part.device.synchronize();
        throw;
    }
}

}  // namespace

void refuse_other_ranks(std::string_view subject, const std::string& text) {
    const std::vector<std::uint32_t> sums = all_ranks().all_gather(checksum_of(text));
    const auto other = std::ranges::find_if(sums, [&](std::uint32_t sum) { return sum != sums[0]; });
    if (other != sums.end())
        throw InputError({},
                         "ranks 0 and {} were given different {}, but all ranks share one run. Give them the "
                         "same, or use tecido sweep for several cases.",
                         other - sums.begin(), subject);
}

void tell(const CommandOptions& options, const std::string& text) {
    if (!all_ranks().is_leader()) return;
    fmt::print(options.show_source ? stderr : stdout, "{}", text);
    std::fflush(stdout);
}

SolvedCase solve_case(CaseFile file, CommandOptions options, RunOptions* run) {
    const Physics& physics = physics_of(file);
    refuse_options(physics, file, options);
    // The run asks again when it takes the folder, but preparing it may take minutes.
    if (run != nullptr && run->folder && (options.is_alone || all_ranks().is_leader())) {
        const OutputFolder folder(*run->folder);
        if (!run->overwrite && !run->resumes_in_place()) folder.refuse_results();
    }
    memory_outlook().is_only_checked = run == nullptr;
    if (run != nullptr) file.resumed_folder = run->resume;
    file.is_hybrid = options.hybrid;
    const ReadCase source = read_case(physics, std::move(file), options);
    refuse_other_runs(*source.inputs, options, run);
    const bool prefers_cpu = source.is_small && options.device == "auto" && options.parts == "1" &&
                             !options.hybrid && (options.is_alone || all_ranks().size() == 1) &&
                             find_host_compiler();
    if (prefers_cpu) options.device = "cpu";
    const Placement placement = place_run(options);
    if (!placement.device) return {};
    if (run != nullptr) run->parts = placement.parts;

    SolvedCase solved;
    const auto say = [&](const std::string& text) {
        solved.lines += text;
        if (!options.is_alone) tell(options, text);
    };
    const auto solve = [&](const Part& part) {
        const std::unique_ptr<PreparedCase> prepared = prepare_case(source, part);
        if (part.team.is_leader()) {
            say(fmt::format("device   {}{}\n{}", placement.describe(),
                            prefers_cpu ? ", the quicker for few cells" : "", prepared->describe()));
            if (options.show_source) fmt::print("{}", prepared->kernel_source(part.device));
            if (run == nullptr) solved.names = result_names(prepared->observers());
            solved.size =
                prepared->domain ? static_cast<double>(prepared->solved().geometry().nodes()) : source.size;
            solved.is_on_gpu = part.device.is_gpu();
        }
        if (run == nullptr) return;
        // A run of a batch must not hold its folder open while it waits for its turn.
        part.device.synchronize();
        const Summary summary = physics.is_prepared_in_parts ? Run(*prepared, part, *run).finish()
                                                             : run_case(*prepared, part.device, *run);
        if (part.team.is_leader()) say(format_report(summary));
    };
    if (physics.is_prepared_in_parts) {
        spread(*placement.device, placement.parts, solve);
    } else {
        Team& team = placement.ranks ? *placement.ranks : Part::alone();
        solve({*placement.device, team, placement.parts.halo, placement.parts.weight_of(team.rank())});
    }
    return solved;
}

}  // namespace tecido
