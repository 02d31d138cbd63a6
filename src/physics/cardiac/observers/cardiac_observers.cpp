#include "physics/cardiac/observers/cardiac_observers.hpp"

#include "case/anatomy/anatomy_fields.hpp"
#include "physics/cardiac/beats/beat_observers.hpp"
#include "physics/cardiac/purkinje/purkinje_system.hpp"
#include "run/observers/observers.hpp"
#include "run/observers/trace_writer.hpp"

namespace tecido {

namespace {

class GeometryFiles final : public Observer {
public:
    explicit GeometryFiles(const CardiacCase& settings)
        : has_carp_files_(settings.output.for_carp &&
                          (settings.output.maps || settings.output.frame_every_ms)) {
        names_.add_if(settings.anatomy.myocytes != nullptr, "myocyte_faces.csv");
        names_.add_if(settings.anatomy.myocytes && settings.output.pictures, "myocytes.png");
        names_.add_if(settings.anatomy.mesh && has_carp_files_,
                      "result_mesh.pts result_mesh.elem result_mesh.lon");
    }

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.merge(std::set(names_.files));
    }
    void start(Run& run) override {
        for (const std::string& name : names_.files) run.folder().claim(name);
        run.fields().write_geometry(run.folder().path(), run.settings.name, run.settings.output.pictures,
                                    has_carp_files_);
    }

private:
    bool has_carp_files_;
    ResultNames names_{.files = {}};
};

}  // namespace

std::vector<MapStyle> list_maps(const CardiacCase& settings, std::span<const Unit> recorded_units) {
    using Kind = MapStyle::Kind;
    std::vector<MapStyle> maps = {{.name = activation_map,
                                   .picture = "activation.png",
                                   .labels = {"activation", "activation time (ms)", "not activated", true},
                                   .carp_file = "activation.dat",
                                   .carp_missing = -1},
                                  {.name = apd90_map,
                                   .picture = "apd90.png",
                                   .labels = {"action potential duration", "APD90 (ms)", "not repolarised"},
                                   .carp_file = "apd90.dat",
                                   .carp_missing = -1,
                                   .is_drawn_empty = false},
                                  {.name = voltage_map,
                                   .kind = Kind::state,
                                   .picture = "voltage.png",
                                   .labels = {"voltage", "V (mV)", "not finite"},
                                   .unit = "mV",
                                   .carp_file = "voltage.dat",
                                   .series_file = "vm.igb",
                                   .needs_cells = true,
                                   .range = settings.voltage_range_mV}};
    if (settings.extracellular)
        maps.push_back({potential_map,
                        Kind::state,
                        "phi_e.png",
                        {"extracellular potential", "phi_e (mV)", "not finite", true},
                        "mV",
                        "phie.dat",
                        "phie.igb"});
    for (auto unit = recorded_units.begin(); const Named& variable : settings.output.recorded)
        maps.push_back({.name = variable.name,
                        .kind = Kind::recorded,
                        .unit = format_unit(*unit++),
                        .series_file = fmt::format("state_{}.igb", name_in_expressions(variable.name))});
    std::ranges::move(beat_map_styles(settings, recorded_units), std::back_inserter(maps));
    if (settings.reentry) std::ranges::move(reentry_maps(), std::back_inserter(maps));
    for (const MapStyle& map : maps) {
        const auto extra = settings.output.extra_maps.find(map.name);
        if (extra != settings.output.extra_maps.end() && map.kind != Kind::recorded)
            throw InputError({settings.file, 0, "output.extra_maps"},
                             "a map is called \"{}\" already. Give it another name under [define].",
                             map.name);
    }
    return maps;
}

Observers write_traces(
    const PreparedCase& prepared, const CardiacCase& settings,
    const std::function<std::shared_ptr<Observer>(std::vector<std::string> columns)>& take_rows) {
    std::vector<std::string> variables = {"V"};
    std::vector<std::string> labels = {"V (mV)"};
    for (const MapStyle& map : prepared.maps) {
        if (map.name != potential_map && map.kind != MapStyle::Kind::recorded) continue;
        variables.push_back(map.kind == MapStyle::Kind::recorded ? map.name : "phi_e");
        labels.push_back(fmt::format("{} ({})", variables.back(), map.unit));
    }
    TraceLayout layout{"probes", {settings.name}, settings.method.compiler.precision == Precision::mixed};
    layout.add_sources(names_of(settings.probes), variables, labels, 6);
    const auto probes = std::make_shared<TraceTable>(settings, layout);
    probes->heading_of_former = [](const std::string& name) {
        return is_ecg_column(name) ? std::nullopt : std::optional(name);
    };
    return {take_rows(layout.history_columns()), probes, write_ecg(settings, 1 + layout.columns.size()),
            write_frames(prepared)};
}

std::shared_ptr<Observer> write_geometry_files(const CardiacCase& settings) {
    return std::make_shared<GeometryFiles>(settings);
}

Observers PreparedTissue::observers() const {
    Observers all = write_traces(*this, case_, [&](std::vector<std::string> columns) {
        return take_traces(*this, std::move(columns));
    });
    all.push_back(write_geometry_files(case_));
    if (!case_.probes.empty()) all.push_back(write_beat_table(*this));
    all.push_back(map_beats(*this, case_, user_zones()));
    if (plan_.purkinje)
        all.push_back(write_trees(case_, plan_.purkinje->trees, [this](Run& run) {
            return run.simulation_as<CardiacSimulation>().tissue().purkinje()->mapped_beats(case_);
        }));
    if (case_.reentry) all.push_back(watch_reentry(*this));
    if (case_.restitution) all.push_back(measure_restitution(*this));
    all.insert(all.end(),
               {write_maps(*this), write_bullseyes(*this, case_),
                write_report(*this, {.probes = names_of(case_.probes)}), write_checkpoints(case_)});
    return all;
}

}  // namespace tecido
