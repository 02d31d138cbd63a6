#include "run/storage/run_record.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "case/case_changes.hpp"

namespace tecido {

namespace {

std::string describe(const Change& change) {
    if (change.was.empty()) return fmt::format("{} is new, and is {}", change.key, change.now);
    if (change.now.empty()) return fmt::format("{} was {}, and is gone", change.key, change.was);
    return fmt::format("{} was {}, and is {}", change.key, change.was, change.now);
}

std::string describe(const Branch& branch) {
    constexpr std::size_t most_lines = 20;
    std::string text =
        fmt::format("branch   from {} at {:.12g} ms, {}\n", branch.from, branch.at_ms,
                    branch.changes.empty() ? "with no change" : "with these changes from then on:");
    for (const Change& change : std::span(branch.changes).first(std::min(most_lines, branch.changes.size())))
        text += fmt::format("         {}\n", describe(change));
    if (branch.changes.size() > most_lines)
        text += fmt::format("         and {} more, which summary.json lists\n",
                            branch.changes.size() - most_lines);
    return text;
}

}  // namespace

RunRecord::RunRecord(const RunOptions& options, const CaseFile& source, Team& team)
    : options_(options), source_(source), team_(team), inputs_(*source.inputs) {
    if (options.folder && team.is_leader()) {
        folder_ = std::make_unique<OutputFolder>(*options.folder);
        if (!options.overwrite && !options.resumes_in_place()) folder_->refuse_results();
    }
    team.meet();
}

void RunRecord::resume(const SpatialCase& settings, const Geometry& geometry, double last_ms) {
    if (!options_.resume) return;
    saved_ = std::make_unique<SavedRun>(*options_.resume, team_, settings, geometry, last_ms);
    if (team_.any(team_.is_leader() && compare_with_checkpoint(last_ms))) saved_->note_other_physics();
}

bool RunRecord::compare_with_checkpoint(double last_ms) {
    const double at_ms = saved_->time_ms();
    std::vector<Change> changes;
    if (const std::optional<Provenance> earlier = saved_->inputs()) {
        refuse_past_changes(*earlier, inputs_, at_ms, source_.file,
                            "Undo that, or run the case from its start.");
        changes = list_changes(*earlier, inputs_);
        inputs_.branches = earlier->branches;
        inputs_.former_sensors = list_sensors(*earlier);
    } else {
        warn(fmt::format("{} lacks the case.toml of its checkpoint, so changes to the case cannot be found.",
                         options_.resume->string()));
    }
    if (at_ms >= last_ms * (1 - 1e-12)) refuse_idle_changes(changes, at_ms, source_.file);
    const auto change = std::ranges::find_if(changes, changes_physics);
    if (!options_.resumes_in_place()) {
        inputs_.branches.push_back({std::filesystem::absolute(*options_.resume), at_ms, changes});
        if (options_.say) options_.say(describe(inputs_.branches.back()));
    } else if (change != changes.end()) {
        throw InputError({source_.file},
                         "the results in {} are of another case: {}. To change it from {:.12g} ms on, branch "
                         "into a new folder with --out. Otherwise undo the change.",
                         options_.resume->string(), describe(*change), at_ms);
    }
    return std::ranges::any_of(changes, [](const Change& each) {
        return changes_physics(each) && !each.key.starts_with("stimulus");
    });
}

void RunRecord::start(ResultNames names) {
    if (!folder_) return;
    const std::size_t earlier_frames = saved_ ? saved_->frames_ms().size() : 0;
    const bool is_in_place = options_.resumes_in_place();
    if (earlier_frames > 0) names.add_frames(is_in_place ? earlier_frames : 0);
    names.files.insert(options_.own_names.begin(), options_.own_names.end());
    // What was recorded over time stays, even if the case no longer asks for it. What shows the old end goes.
    folder_->start(std::move(names), source_, [&](const std::string& name) {
        if (const std::optional<std::size_t> frame = frame_number(name))
            return is_in_place && frame < earlier_frames;
        return is_in_place &&
               (name.ends_with(".tecido") || name.ends_with(".csv") || name.ends_with(".igb") ||
                name.starts_with("result_mesh.") || options_.own_names.contains(name));
    });
    if (options_.on_start) options_.on_start(*folder_, inputs_);
}

void RunRecord::write_checkpoint(const SpatialCase& settings, const Geometry& geometry,
                                 const std::function<void(StateSink&)>& save) const {
    if (!options_.folder) return;
    tecido::write_checkpoint(folder_ ? folder_->claim(checkpoint_name) : "", team_, settings, geometry,
                             inputs_, save);
}

}  // namespace tecido
