#include "studies/sweep/sweep_inputs.hpp"

#include <algorithm>
#include <numeric>

#include "base/host.hpp"
#include "base/job.hpp"
#include "base/text.hpp"
#include "case/case_changes.hpp"
#include "case/section.hpp"
#include "studies/absolute_paths.hpp"
#include "studies/sweep/batch.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// Whether a key decides the nodes or the states that a checkpoint holds.
bool shapes_checkpoint(const std::string& key) {
    const std::vector<std::string_view> path = split(key, '.');
    return path[0] == "geometry" || path[0] == "physics" || key.ends_with("model.source") ||
           (path.size() > 2 && path[0] == "region" && path[2] == "fibrosis");
}

void refuse_false_branch(const Provenance& start, const Provenance& run, const Sweep& sweep,
                         const std::string& name) {
    const Setting& branch = sweep.branch_at().value();
    for (const Change& change : list_changes(start, run)) {
        if (shapes_checkpoint(change.key))
            throw InputError(
                {sweep.source().file, 0, change.key},
                "runs that branch from one checkpoint share this, but the run {} changes it. Set "
                "sweep.branch_at to \"0 ms\".",
                name);
    }
    refuse_past_changes(
        start, run, as_positive(branch, "ms"), sweep.source().file,
        fmt::format(
            "The run {} branches from the case as written: give an earlier sweep.branch_at, or \"0 ms\".",
            name));
}

Provenance with_settings(Provenance inputs, const CaseFile& file) {
    inputs.settings = write_out_definitions(file.settings);
    return inputs;
}

}  // namespace

SweepInputs::SweepInputs(const Sweep& sweep) : sweep_(sweep) {
    const std::vector<SweepAxis>& axes = sweep.axes();
    std::set<std::pair<std::size_t, std::size_t>> seen;
    std::vector<const Sweep::Run*> with_new_values;
    for (const Sweep::Run& run : sweep.runs()) {
        const std::size_t before = seen.size();
        for (std::size_t axis = 0; axis < axes.size(); ++axis) seen.emplace(axis, run.indices[axis]);
        if (seen.size() > before || axes.empty()) with_new_values.push_back(&run);
    }
    const std::vector<double> sizes = read(with_new_values);
    std::vector<double> by_axis(axes.size() + 1, 1);
    for (std::size_t at = 1; at < sizes.size(); ++at) {
        const std::vector<std::size_t>& indices = with_new_values[at]->indices;
        double& growth = by_axis[std::ranges::find_if(indices, std::identity()) - indices.begin()];
        growth = std::max(growth, sizes[at] / sizes[0]);
    }
    growth_ = std::reduce(by_axis.begin(), by_axis.end(), 1.0, std::multiplies());
    if (const std::optional<CaseFile> start = sweep.start_case()) {
        // It ends at the branch, so its warnings of what comes too late hold for no run. The runs give the
        // rest.
        Job unheard(false);
        const Job::Scope scope(&unheard);
        start_ = sweep.read_inputs(*start);
    }
    std::set<std::string> keys;
    for (const auto& entry : read_) {
        for (const InputRecord& file : entry.second.files.value()) keys.insert(file.key + ".");
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        // The time in an entry of [data] chooses the frames that it reads.
        if (axes[axis].path[0] == "data" || std::ranges::any_of(keys, [&](const std::string& key) {
                return key.starts_with(axes[axis].key() + ".");
            }))
            file_axes_.insert(axis);
    }
    for (std::size_t at = 0; at < read_.size(); ++at)
        read_by_files_.try_emplace(files_of(*read_[at].first), at);
    for (const Sweep::Run& run : sweep.runs()) {
        if (read_by_files_.try_emplace(files_of(run), read_.size()).second) read(std::array{&run});
    }
}

std::vector<double> SweepInputs::read(std::span<const Sweep::Run* const> runs) {
    const std::size_t first = read_.size();
    read_.resize(first + runs.size());
    std::vector<double> sizes(runs.size());
    const auto read_one = [&, copies = InputCopies::current()](std::size_t at) {
        const InputCopies::Scope scope(copies);
        const ReadCase source = sweep_.read(sweep_.case_of(*runs[at]));
        const Setting& settings = source.inputs->settings;
        const std::optional<Setting>& branch = sweep_.branch_at();
        if (branch &&
            as_positive(settings.members.at("time").members.at("end"), "ms") <= as_positive(*branch, "ms"))
            throw InputError(branch->place, "it is not before time.end. Give an earlier time.");
        read_[first + at] = {runs[at], *source.inputs};
        sizes[at] = source.size;
    };
    read_one(0);
    // A large anatomy takes all threads itself, and too much memory to read several at once.
    const std::int64_t others = std::ssize(runs) - 1;
    parallel_ranges(others, sizes[0] > largest_batched_run ? others + 1 : 8,
                    [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t at = begin; at < end; ++at) read_one(at + 1);
                    });
    return sizes;
}

std::vector<std::size_t> SweepInputs::files_of(const Sweep::Run& run) const {
    std::vector<std::size_t> indices;
    indices.reserve(file_axes_.size());
    for (const std::size_t axis : file_axes_) indices.push_back(run.indices[axis]);
    return indices;
}

void SweepInputs::refuse_false_branches() const {
    if (!start_) return;
    for (const auto& [run, inputs] : read_) refuse_false_branch(*start_, inputs, sweep_, run->name);
    if (read_.size() == sweep_.runs().size()) return;
    // Values that are each late enough may together put a pulse before the branch.
    const Provenance start = with_settings(*start_, sweep_.start_case().value());
    for (const Sweep::Run& run : sweep_.runs())
        refuse_false_branch(start, with_settings(like(run), sweep_.case_of(run)), sweep_, run.name);
}

std::vector<InputRecord> SweepInputs::files() const {
    std::vector<InputRecord> all;
    std::set<std::pair<std::string, std::string>> seen;
    const auto add = [&](const Provenance& inputs) {
        for (const InputRecord& file : inputs.files.value()) {
            if (seen.emplace(file.key, file.path).second) all.push_back(file);
        }
    };
    if (start_) add(*start_);
    for (const auto& entry : read_) add(entry.second);
    return all;
}

CaseFile SweepInputs::whole_case() const {
    CaseFile whole = sweep_.source();
    const std::vector<InputRecord> all = files();
    whole.settings.members["sweep"] = whole.sweep.value();
    make_paths_absolute(whole.settings, whole.file.parent_path(), all);
    whole.inputs = std::make_shared<Provenance>(Provenance{.files = all});
    return whole;
}

}  // namespace tecido
