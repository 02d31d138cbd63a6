#include "calls.hpp"

#include <cmath>
#include <utility>

#include "app/solve_case.hpp"
#include "base/files.hpp"
#include "case/section.hpp"
#include "formats/mesh_files.hpp"

namespace tecido::python {

namespace {

/// The lines of a text that the user never saw would mislead.
void forget_lines(Setting& setting) {
    setting.place.line = 0;
    for (Setting& item : setting.items) forget_lines(item);
    for (auto& [key, member] : setting.members) forget_lines(member);
}

}  // namespace

CaseFile case_from_text(const std::string& toml) {
    Setting settings = parse_settings(toml, "");
    forget_lines(settings);
    CaseFile file = make_case_file(std::move(settings), {});
    file.name = "case";
    return file;
}

std::vector<std::int64_t> box_size_of(const CaseFile& file) {
    const auto geometry = file.settings.members.find("geometry");
    if (geometry == file.settings.members.end()) return {};
    const std::map<std::string, Setting>& keys = geometry->second.members;
    if (!keys.contains("size") || !keys.contains("spacing")) return {};
    std::vector<std::int64_t> size;
    for (const Setting& length : as_list(keys.at("size"), 1, 3))
        size.push_back(std::llround(as_positive(length, "mm") / as_positive(keys.at("spacing"), "mm")));
    return size;
}

void run_quietly(CaseFile file, CommandOptions options, bool show_progress) {
    RunOptions run{.folder = options.out, .overwrite = options.overwrite, .show_progress = show_progress};
    if (!options.resume.empty()) run.resume = options.resume;
    if (run.resume && !physics_of(file).has_checkpoints)
        throw InputError({"resume"}, "this physics has no checkpoints. Leave it out.");
    if (!physics_of(file).can_be_split && options.parts != "1")
        throw InputError({"parts"}, "this physics runs on one device. Leave it out.");
    options.is_alone = true;
    solve_case(std::move(file), options, &run);
}

PlacedSimulation::PlacedSimulation(CaseFile file, const CommandOptions& options) {
    const Physics& physics = physics_of(file);
    if (!physics.has_checkpoints)
        throw InputError({file.file, 0, "physics"},
                         "a Simulation is of cardiac tissue or of reaction and diffusion. Use tecido.run.");
    device = place_run(options).device;
    run = start_stepping(physics.read(std::move(file)), *device);
}

void PlacedSimulation::change(CaseFile file) {
    const Physics& physics = physics_of(file);
    if (!physics.has_checkpoints)
        throw InputError({file.file, 0, "physics"}, "it cannot go on from this state. Leave it as it is.");
    const TemporaryFolder folder;
    run->write_checkpoint(folder.path());
    file.resumed_folder = folder.path();
    std::unique_ptr<SteppedRun> next =
        start_stepping(physics.read(std::move(file)), *device, {.resume = folder.path()});
    if (auto* live = dynamic_cast<LiveTissue*>(next.get())) {
        std::vector<LiveTissue::Pacing> to_come;
        for (const LiveTissue::Pacing& each : tissue().pacings()) {
            if (each.pulses.last_start_ms() + each.pulses.duration_ms > live->simulation().time_ms())
                to_come.push_back(
                    {each.where, live->locate(each.where).slots, each.pulses, each.current_A_per_F});
        }
        live->add(to_come);
    }
    run = std::move(next);
}

void PlacedSimulation::stimulate(const std::string& where, std::span<const double> mask,
                                 const std::string& current, const PulseTrain& pulses) const {
    const auto named = [](const char* key, const std::string& text) {
        return Setting{.kind = Setting::Kind::text, .text = text, .place = {key}};
    };
    const auto in_mask = [kept = std::vector<bool>(mask.begin(), mask.end())](const Site& site) {
        return site.node >= 0 && kept[site.node] ? 1.0 : 0.0;
    };
    FieldReader fields;
    LiveTissue::Pacing pacing = tissue().locate(mask.empty() ? as_condition(named("where", where), fields)
                                                             : Field::from_source(in_mask, {"where"}));
    pacing.pulses = pulses;
    pacing.current_A_per_F = as_quantity(named("current", current), "A/F");
    tissue().add({&pacing, 1});
}

LiveTissue& PlacedSimulation::tissue() const {
    auto* live = dynamic_cast<LiveTissue*>(run.get());
    if (live == nullptr)
        throw InputError({}, "only cardiac tissue has stimuli, traces and beats here. Use get and set.");
    return *live;
}

ResultFile::ResultFile(const std::filesystem::path& path) {
    if (path.extension() == ".vtu") {
        geometry.mesh = read_xml_vtk_by_node(path, {});
        arrays = std::exchange(geometry.mesh.node_data, {});
        std::erase_if(arrays, [](const DataArray& array) { return array.components != 1; });
        return;
    }
    // These readers give one array at a time.
    std::vector<std::string> names;
    const ArrayChooser next = [&](const std::vector<std::string>& found) {
        if (names.empty()) names = found;
        return std::min(arrays.size(), found.size() - 1);
    };
    while (arrays.empty() || arrays.size() < names.size()) {
        if (is_vtkhdf(path)) {
            geometry = read_vtkhdf(path, {}, next);
        } else {
            geometry.voxels = read_vtk_image(path, {}, next);
            geometry.values = std::move(geometry.voxels.values);
        }
        arrays.push_back({.name = names[arrays.size()], .values = std::move(geometry.values)});
    }
}

}  // namespace tecido::python
