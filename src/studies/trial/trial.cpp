#include "studies/trial/trial.hpp"

#include <atomic>

#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/cells/prepared_cells.hpp"
#include "studies/trial/trial_results.hpp"

namespace tecido {

namespace {

using enum DosedCell::Status;

DosedCell judge_beat(const Biomarkers& beat, const BatchPlan& plan) {
    // A cell that is stuck on its plateau cannot fire either.
    const bool is_stuck =
        plan.polarity * (beat.rest_mV - plan.typical_inputs[CellInputs::voltage]) > 0.25 * plan.amplitude_mV;
    const auto status = beat.apd90_ms && !is_stuck     ? (beat.ead_mV > 0 ? ead : ok)
                        : beat.upstroke_ms || is_stuck ? not_repolarised
                                                       : no_action_potential;
    return {status, beat.apd90_ms.value_or(0), beat.integrals};
}

/// Early afterdepolarisations may come only in some beats, so each cell gives the worst of the last quarter
/// of its own.
std::vector<DosedCell> pace_cells(const PreparedCells& prepared, std::span<const std::vector<double>> inputs,
                                  Device& device) {
    const PacingSettings& pacing = prepared.settings.pacing;
    const BatchPlan& plan = prepared.plan.value();
    CellBatch batch(device, plan, load_batch_kernel(device, plan.program), {inputs.begin(), inputs.end()});
    std::vector<DosedCell> cells(inputs.size());
    batch.advance_to(pacing.start_ms, 0);
    for (int beat = 1; beat <= pacing.beats; ++beat) {
        run_beat(batch, prepared.pulse, pacing.start_ms + beat * pacing.period_ms);
        if (4 * beat <= 3 * pacing.beats) continue;
        for (auto cell = cells.begin(); const Biomarkers& measured : batch.biomarkers()) {
            // A dropped beat after a long one must not hide that.
            const auto gravity = [](const DosedCell& own) {
                return own.status == no_action_potential ? 0.5 : static_cast<double>(own.status);
            };
            if (DosedCell latest = judge_beat(measured, plan); gravity(latest) >= gravity(*cell))
                *cell = std::move(latest);
            ++cell;
        }
    }
    for (auto cell = cells.begin(); const std::optional<CellFailure>& failure : batch.failures()) {
        if (failure) *cell = {failed};
        ++cell;
    }
    return cells;
}

/// Enough to keep a device busy, and few enough that little is lost if the trial is stopped.
std::size_t cells_at_once(std::size_t cells, const StudyOptions& options, int devices) {
    const std::size_t most = options.device.is_gpu() ? 32768 : 64 * options.threads;
    const std::size_t turns = devices * ((cells - 1) / (devices * most) + 1);
    return (cells - 1) / turns + 1;
}

}  // namespace

void run_trial(CaseFile file, const StudyOptions& options) {
    const Stopwatch clock;
    std::optional<OutputFolder> folder;
    if (options.team.is_leader()) folder.emplace(options.folder);
    const TrialPlan plan(std::move(file));
    const PreparedCells prepared(plan.cells, {options.device});
    StudyProgress progress(options.folder, plan.source, options.overwrite);
    if (folder) {
        if (!options.overwrite && !progress.is_resumed()) folder->refuse_results();
        ResultNames names;
        names.add_if(true, trial_files);
        progress.start(*folder, names, plan.source);
        options.say(plan.describe() + prepared.describe());
    }
    const int own_gpus =
        !options.device.is_gpu() || options.team.size() > 1 ? 1 : static_cast<int>(gpu_identities().size());
    const std::size_t count = prepared.inputs.size();
    const std::size_t size =
        options.team.reduce(cells_at_once(count, options, own_gpus * options.team.size()), std::ranges::min);
    std::vector<std::string> keys;
    for (std::size_t first = 0; first < count; first += size)
        keys.push_back(fmt::format("{} to {}", format_count(static_cast<double>(first + 1)),
                                   format_count(static_cast<double>(std::min(count, first + size)))));
    // A second batch fills a GPU while the first is read.
    options.share_work(
        progress, keys, options.device.is_gpu() ? 2 * own_gpus : 1, [&](std::size_t number, Device& device) {
            nlohmann::json rows;
            for (const DosedCell& cell : pace_cells(
                     prepared,
                     std::span(prepared.inputs).subspan(number * size, std::min(size, count - number * size)),
                     device))
                rows.push_back({cell.status, cell.apd90_ms, cell.biomarkers});
            if (keys.size() > 1)
                options.say(
                    fmt::format("paced    cells {}, after {:.0f} s\n", keys[number], clock.elapsed_s()));
            return rows;
        });
    if (!folder) return;
    std::vector<DosedCell> cells;
    for (const std::string& key : keys) {
        const nlohmann::json rows = progress.find(key).value();
        for (const nlohmann::json& row : rows) cells.push_back({row.at(0), row.at(1), row.at(2)});
    }
    options.say(write_trial_results(*folder, plan, cells, clock.elapsed_s()));
}

std::string check_trial(CaseFile file, Device& device) {
    const TrialPlan plan(std::move(file));
    return plan.describe() + PreparedCells(plan.cells, {device}).describe();
}

}  // namespace tecido
