#include "studies/fit/fit_inputs.hpp"

#include "base/job.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/provenance.hpp"
#include "case/section.hpp"
#include "physics/eikonal/eikonal_case.hpp"
#include "studies/absolute_paths.hpp"

namespace tecido {

namespace {

/// About 2 mm in human ventricles. Only solids and boxes can be made coarser.
double choose_search_spacing_mm(const Anatomy& anatomy, double own_mm) {
    constexpr double enough_nodes = 15'000;
    constexpr double coarsest_mm = 2;
    const int dimension = dimension_of(anatomy);
    if (anatomy.mesh && dimension < 3) return own_mm;
    const double nodes = anatomy.mesh ? anatomy.mesh->mesh().nodes() : anatomy.shape.estimate_nodes();
    const double spacing_mm =
        std::min(coarsest_mm, std::round(10 * own_mm * std::pow(nodes / enough_nodes, 1.0 / dimension)) / 10);
    return nodes > 3 * enough_nodes && spacing_mm > 1.2 * own_mm ? spacing_mm : own_mm;
}

}  // namespace

FitInputs::FitInputs(CaseFile source, OwnCost own_cost) : file(std::move(source)), fit(file) {
    Job unheard(false, Job::current());
    std::optional<Job::Scope> scope(std::in_place, &unheard);
    CaseFile central = file;
    central.settings.members["physics"] = Setting::of("eikonal");
    write_keys(fit, Guess::central(fit), central.settings);
    const EikonalCase read = read_eikonal_case(std::move(central));
    scope.reset();
    has_cells_ = read.has_cells();
    own_spacing_mm = read.anatomy.mesh ? read.anatomy.mesh->spacing_mm() : read.anatomy.shape.spacing_mm;
    search_spacing_mm = fit.spacing_mm.value_or(choose_search_spacing_mm(read.anatomy, own_spacing_mm));
    if (!has_cells_ && fit.physics != "auto" && fit.physics != "eikonal")
        throw InputError(fit.place,
                         "its physics needs the tissue's cells. Add [model], or remove fit.physics.");
    const InputLog log;
    targets_.emplace(fit, read, std::move(own_cost));
    files_ = read.inputs->files.value();
    make_paths_absolute(file.settings, file.file.parent_path(), files_);
    files_.insert(files_.end(), log.files.begin(), log.files.end());
    for (const char* name : {"ecg", "activation"}) {
        if (const Key key(file.fit.value(), name); key)
            key->text =
                std::filesystem::absolute(key->from_command_line ? std::filesystem::path(key->text)
                                                                 : file.file.parent_path() / key->text)
                    .lexically_normal();
    }
}

CaseFile FitInputs::coarse_case() const {
    CaseFile coarse = make_case_file(file.settings, file.file);
    if (search_spacing_mm != own_spacing_mm)
        coarse.settings.members["geometry"].members["spacing"] = {
            .kind = Setting::Kind::text,
            .text = fmt::format("{} mm", search_spacing_mm),
            .place = {file.file, 0, "fit.spacing"}};
    return coarse;
}

CaseFile FitInputs::case_of(const Guess& guess, const std::string& physics, bool is_coarse) const {
    CaseFile own = is_coarse ? coarse_case() : make_case_file(file.settings, file.file);
    Setting& root = own.settings;
    root.members["physics"] = Setting::of(physics);
    write_keys(fit, guess, root);
    // A timed wave needs neither, and has these defaults.
    for (auto& [name, stimulus] : Key(root, "stimulus").members()) {
        stimulus.members.try_emplace("duration", Setting::of("2 ms"));
        if (!stimulus.members.contains("purkinje"))
            stimulus.members.try_emplace("current", Setting::of("40 A/F"));
    }
    write_sites(fit, guess, {fit.sites, is_coarse ? search_spacing_mm : own_spacing_mm}, root);
    const SampleTimes& times = targets().times;
    if (times.count == 0) return own;
    const double needed_ms = 10 * std::ceil((times.at(times.count) + guess.lead_ms()) / 10);
    if (Setting& end = root.members["time"].members["end"]; as_positive(end, "ms") < needed_ms)
        end = Setting::of(fmt::format("{} ms", needed_ms));
    return own;
}

CaseFile FitInputs::whole_case() const {
    CaseFile whole = file;
    whole.settings.members["fit"] = file.fit.value();
    whole.inputs = std::make_shared<Provenance>(Provenance{.files = files_});
    return whole;
}

std::string FitInputs::final_physics(bool is_on_gpu) const {
    constexpr double coarsest_resolved_mm = 0.75;
    if (fit.physics != "auto") return fit.physics;
    if (!has_cells_ || !file.settings.members.contains("time") ||
        std::ranges::any_of(fit.keys, [](const FittedKey& key) { return key.path.back() == "apd"; }))
        return "eikonal";
    return is_on_gpu && own_spacing_mm <= coarsest_resolved_mm ? "monodomain" : "reaction-eikonal";
}

std::string FitInputs::describe() const {
    std::string text;
    if (const std::optional<TypicalBeat>& beat = targets().beat) {
        text += fmt::format(
            "ECG      {} leads, {}; QRS from {} to {} ms, {}\n", targets().leads.size(),
            beat->beats == 1 ? "one beat" : fmt::format("the median of {} beats", beat->beats),
            beat->qrs.from_ms, beat->qrs.to_ms,
            beat->t_wave ? fmt::format("T wave from {} to {} ms", beat->t_wave->from_ms, beat->t_wave->to_ms)
                         : "and no whole T wave");
    }
    if (!targets().points_mm.empty())
        text += fmt::format("map      {} points\n",
                            format_count(static_cast<double>(targets().points_mm.size())));
    std::vector<std::string> unknowns;
    if (fit.sites.count > 0)
        unknowns.push_back(fmt::format("{} {} site{}", fit.sites.count,
                                       fit.sites.are_endocardial ? "endocardial" : "focal",
                                       fit.sites.count > 1 ? "s" : ""));
    for (const FittedKey& key : fit.keys)
        unknowns.push_back(key.terms.empty() ? key.key() : "the field " + key.key());
    return text + fmt::format("fit      {}, on a grid of {:.3g} mm\n", join(unknowns), search_spacing_mm);
}

}  // namespace tecido
