#include "studies/sweep/sweep.hpp"

#include <algorithm>
#include <cstring>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "case/case_sections.hpp"
#include "case/provenance.hpp"
#include "case/section.hpp"
#include "run/storage/checkpoint.hpp"

namespace tecido {

namespace {

std::vector<Named> read_names(const Key& list) {
    constexpr std::size_t most_panels = 12;
    std::vector<Named> names;
    if (list) {
        for (const Setting& name : as_list(*list, 0, most_panels))
            names.push_back({as_text(name), name.place});
    }
    return names;
}

/// "interval=150ms" or "rate=2_per_day". Where that would lose something of the value, a checksum keeps it
/// apart from others.
std::string folder_word(const SweepAxis& axis, std::size_t index) {
    constexpr std::size_t longest = 40;
    std::string label = axis.label(index);
    for (const std::string_view per : {" 1/", "/"}) {
        if (const std::size_t at = label.find(per);
            at != std::string::npos && std::isdigit(label[0] & 0xFF) != 0)
            label.replace(at, per.size(), "_per_");
    }
    std::string whole = fmt::format("{}={}", axis.short_key, label);
    std::erase(whole, ' ');
    std::string word = whole.substr(0, longest);
    std::ranges::replace_if(
        word,
        [](unsigned char letter) {
            return std::isalnum(letter) == 0 && std::strchr("=.-_", letter) == nullptr;
        },
        '_');
    if (word == whole) return word;
    return fmt::format("{}-{:08x}", word, checksum_of(whole));
}

}  // namespace

Sweep::Sweep(CaseFile file, PhysicsFinder physics_of) : source_(std::move(file)), physics_of_(physics_of) {
    if (!source_.sweep)
        throw InputError({source_.file},
                         "there is nothing to vary. Add a [sweep.vary] table, or give --vary KEY=A,B,C.");
    TECIDO_KEYS(*source_.sweep, vary, combine, branch_at, branch_from, plot, traces);
    axes_ = read_axes(vary.required(R"({ time.step = ["0.01 ms", "0.02 ms"] })"), source_.settings);
    is_grid_ = as_choice(combine.get("grid"), {"grid", "together"}) == 0;
    plotted_ = read_names(plot);
    traces_ = read_names(traces);
    if (branch_at) {
        if (!physics_of(source_).has_checkpoints)
            throw InputError(branch_at->place, "this physics has no checkpoints. Remove it.");
        if (as_non_negative(*branch_at, "ms") > 0) branch_ = *branch_at;
    }
    if (branch_from) {
        const std::filesystem::path folder = read_path(*branch_from, source_.file.parent_path());
        if (!physics_of(source_).has_checkpoints)
            throw InputError(branch_from->place, "this physics has no checkpoints. Remove it.");
        if (branch_)
            throw InputError(branch_from->place,
                             "the runs branch from one checkpoint only. Remove this, or sweep.branch_at.");
        if (std::error_code ignored; !std::filesystem::exists(folder / checkpoint_name, ignored))
            throw InputError(
                branch_from->place,
                "{} has no checkpoint. First run the case that fills it, with output.checkpoint_every.",
                folder.string());
        origin_ = {folder,
                   fmt::format("{:08x}", CheckpointReader(folder / checkpoint_name, false).checksum())};
    }
    list_runs(source_.sweep->place);
}

void Sweep::list_runs(const Place& place) {
    double count = 1;
    for (const SweepAxis& axis : axes_) {
        if (!is_grid_ && axis.values.size() != axes_[0].values.size())
            throw InputError(axis.place,
                             "it has {} values, and {} has {}. Lists that go together need as many.",
                             axis.values.size(), axes_[0].key(), axes_[0].values.size());
        count = (is_grid_ ? count : 1) * static_cast<double>(axis.values.size());
    }
    if (count > most_sweep_runs)
        throw InputError(place, "it has {} runs, and the limit is {}. Give fewer values.",
                         format_count(count), format_count(most_sweep_runs));
    std::set<std::string> names;
    runs_.resize(static_cast<std::size_t>(count));
    for (std::size_t number = 0; number < runs_.size(); ++number) {
        Run& run = runs_[number];
        std::vector<std::string> words;
        std::size_t stride = runs_.size();
        for (const SweepAxis& axis : axes_) {
            stride /= axis.values.size();
            run.indices.push_back(is_grid_ ? number / stride % axis.values.size() : number);
            words.push_back(folder_word(axis, run.indices.back()));
        }
        run.name = words.empty() ? "only" : join(words, ",");
        if (constexpr std::size_t longest = 200; run.name.size() > longest)
            run.name = fmt::format("{}-{:08x}", run.name.substr(0, longest), checksum_of(run.name));
        if (!names.insert(run.name).second)
            throw InputError(place, "two runs have the same values: {}. Give each once.", run.name);
    }
}

void Sweep::assign(const Run& run, Setting& settings) const {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) axes_[axis].assign(run.indices[axis], settings);
}

CaseFile Sweep::case_of(const Run& run) const {
    Setting settings = source_.settings;
    assign(run, settings);
    return make_case_file(std::move(settings), source_.file);
}

std::optional<CaseFile> Sweep::start_case() const {
    if (!branch_) return std::nullopt;
    Setting settings = source_.settings;
    SweepAxis{{"time", "end"}, {*branch_}, branch_->place}.assign(0, settings);
    SweepAxis{{"output", "checkpoint_every"}, {*branch_}, branch_->place}.assign(0, settings);
    return make_case_file(std::move(settings), source_.file);
}

}  // namespace tecido
