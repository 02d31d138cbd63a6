#include "app/sweep/sweep.hpp"

#include <algorithm>
#include <cstring>

#include "app/case/case_stimuli.hpp"
#include "app/case/cell_case.hpp"
#include "app/case/potential_case.hpp"
#include "app/case/section.hpp"
#include "app/case/species_case.hpp"
#include "base/checksum.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

std::vector<Named> read_names(const Section& section, const std::string& key) {
    constexpr std::size_t most_panels = 12;
    std::vector<Named> names;
    if (const Setting* list = section.find(key)) {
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

/// A text that tells the pulses before a time from any others.
std::string pulses_before(Setting settings, double time_ms) {
    std::string text;
    for (const auto& [name, train] : read_pulse_trains({settings, ""}, time_ms)) {
        const std::optional<double> last_ms = train.last_start_before(time_ms);
        if (!last_ms) continue;
        Setting& rest = settings.members["stimulus"].members[name];
        for (const char* timing : {"start", "duration", "period", "count", "after", "interval"})
            rest.members.erase(timing);
        text += fmt::format("{:.12g} {:.12g} {:.12g} {:.12g}\n{}", train.start_ms, *last_ms,
                            *last_ms > train.start_ms ? train.period_ms : 0, train.duration_ms,
                            format_settings(rest));
    }
    return text;
}

/// Whether a key decides the nodes or the states that a checkpoint holds.
bool shapes_checkpoint(const std::vector<std::string>& path) {
    return std::ranges::count(split("geometry prepace physics", ' '), path[0]) > 0 ||
           path.back() == "source" || std::ranges::any_of(path, [&](const std::string& part) {
               return part == "initial" || (part == "fibrosis" && &part - path.data() == 2);
           });
}

}  // namespace

Sweep::Sweep(CaseFile file) : source_(std::move(file)) {
    if (!source_.sweep)
        throw InputError({source_.file},
                         "there is nothing to vary. Add a [sweep.vary] table, or give --vary KEY=A,B,C.");
    Section section(*source_.sweep, "vary combine branch_at plot traces");
    axes_ =
        read_axes(section.required("vary", R"({ time.step = ["0.01 ms", "0.02 ms"] })"), source_.settings);
    is_grid_ = as_choice(section.get("combine", Setting::of("grid")), {"grid", "together"}) == 0;
    plotted_ = read_names(section, "plot");
    traces_ = read_names(section, "traces");
    if (const Setting* branch = section.find("branch_at")) {
        if (!has_time_steps(source_.physics))
            throw InputError(branch->place, "this physics has no checkpoints. Remove it.");
        if (as_non_negative(*branch, "ms") > 0) branch_ = *branch;
    }
    for (const SweepAxis& axis : axes_) {
        if (branch_ && shapes_checkpoint(axis.path))
            throw InputError(
                axis.place,
                "runs that branch from one checkpoint share this. Set sweep.branch_at to \"0 ms\".");
    }
    list_runs(section.place());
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

CaseFile Sweep::case_of(const Run& run) const {
    Setting settings = source_.settings;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) axes_[axis].assign(run.indices[axis], settings);
    return make_case_file(std::move(settings), source_.file);
}

std::optional<CaseFile> Sweep::start_case() const {
    if (!branch_) return std::nullopt;
    Setting settings = source_.settings;
    SweepAxis{{"time", "end"}, {*branch_}, branch_->place}.assign(0, settings);
    SweepAxis{{"output", "checkpoint_every"}, {*branch_}, branch_->place}.assign(0, settings);
    return make_case_file(std::move(settings), source_.file);
}

void Sweep::check_values() const {
    const double branch_ms = branch_ ? as_positive(*branch_, "ms") : 0;
    const auto check_end = [&](double end_ms) {
        if (branch_ && end_ms <= branch_ms)
            throw InputError(branch_->place, "it is not before time.end. Give an earlier time.");
    };
    std::set<std::pair<std::size_t, std::size_t>> seen;
    for (const Run& run : runs_) {
        const std::size_t before = seen.size();
        for (std::size_t axis = 0; axis < axes_.size(); ++axis) seen.emplace(axis, run.indices[axis]);
        if (seen.size() == before && !axes_.empty()) continue;
        CaseFile file = case_of(run);
        if (file.physics == Physics::cell) {
            read_cell_case(std::move(file));
        } else if (file.physics == Physics::potential) {
            read_potential_case(std::move(file));
        } else if (file.physics == Physics::reaction_diffusion) {
            check_end(read_species_case(std::move(file)).end_ms);
        } else {
            check_end(read_tissue_case(std::move(file)).end_ms);
        }
    }
    if (!branch_) return;
    const std::string shared = pulses_before(source_.settings, branch_ms);
    for (const Run& run : runs_) {
        if (pulses_before(case_of(run).settings, branch_ms) != shared)
            throw InputError(branch_->place,
                             "before then, the run {} has other pulses than the case as written, from which "
                             "it branches. Give an earlier time.",
                             run.name);
    }
}

}  // namespace tecido
