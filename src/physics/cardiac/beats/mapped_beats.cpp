#include <algorithm>

#include "base/quantile.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "formats/tables/csv_writer.hpp"
#include "physics/cardiac/beats/beat_observers.hpp"
#include "physics/cardiac/beats/conduction_velocity.hpp"
#include "physics/cardiac/beats/region_statistics.hpp"
#include "physics/cardiac/beats/stimulated_nodes.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

constexpr const char* alternans_map = "alternans_ms";
constexpr std::array velocity_maps = {"cv_m_per_s", "cv_x_m_per_s", "cv_y_m_per_s", "cv_z_m_per_s"};

/// The speed, and its components along the axes that the geometry has.
std::size_t count_velocity_maps(const Anatomy& anatomy) {
    return anatomy.mesh ? 4 : 1 + anatomy.shape.dimension;
}

/// Near a source the speed has no bound, and would take up the whole scale.
std::optional<std::pair<double, double>> usual_speeds(const std::vector<float>& speeds) {
    const std::optional<double> high = quantile(speeds, 0.9);
    if (!high) return std::nullopt;
    return std::pair(0.0, 1.25 * *high);
}

Json number_or_null(double value) { return std::isnan(value) ? Json() : Json(value); }

class BeatMapper final : public Observer {
public:
    explicit BeatMapper(const PreparedTissue& prepared) : prepared_(prepared), case_(prepared.settings()) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(file_name);
    }

    void finish(Run& run) override {
        const auto& simulation = run.simulation_as<CardiacSimulation>();
        const BeatMaps& beats = simulation.tissue().beats();
        const std::vector<std::uint8_t> is_bath = simulation.gather_bath();
        if (run.part.team.is_leader())
            regions_.emplace(prepared_.geometry(), prepared_.user_zones(), case_.regions.size(), is_bath);
        const auto add_own = [&](const std::string& name, const ScalarArray& values) {
            add(run, name, simulation.gather_at_nodes(values.read_floats()));
        };
        for (const MappedBeat& beat : case_.beats.mapped_beats()) {
            add_own(beat.prefix + activation_map, beats.activation_ms(beat.record));
            for (int index = 0; const std::string& name : case_.beats.measures())
                add_own(beat.prefix + name, beats.measure(beat.record, index++));
        }
        for (auto& [name, values] : simulation.gather_derived_maps()) {
            if (name.ends_with(velocity_maps[0])) run.style_of(name).range = usual_speeds(values);
            add(run, name, std::move(values));
        }
        if (regions_) write_table(run.folder());
    }

    void summarise(Run& run) override {
        if (!regions_) return;
        const auto summary_of = [&](std::size_t region) -> Json {
            const MapStatistics& times = statistics_of(activation_map)[region];
            const MapStatistics& durations = statistics_of(apd90_map)[region];
            return {{"activated_fraction",
                     number_or_null(static_cast<double>(times.measured) / static_cast<double>(times.nodes))},
                    {"mean_activation_ms", number_or_null(times.mean)},
                    {"mean_apd90_ms", number_or_null(durations.mean)},
                    {"sd_apd90_ms", number_or_null(durations.deviation)},
                    {"median_cv_m_per_s", number_or_null(statistics_of(velocity_maps[0])[region].median)}};
        };
        Json whole = summary_of(0);
        whole.erase("activated_fraction");
        whole.erase("mean_activation_ms");
        run.summary.results["tissue"] = std::move(whole);
        for (std::size_t region = 0; region < case_.regions.size(); ++region) {
            if (statistics_of(activation_map)[1 + region].nodes > 0)
                run.summary.results["regions"][case_.regions[region].name] = summary_of(1 + region);
        }
    }

private:
    static constexpr const char* file_name = "regions.csv";
    using NamedStatistics = std::pair<std::string, std::vector<MapStatistics>>;

    void add(Run& run, const std::string& name, std::vector<float> values) {
        if (!regions_) return;
        statistics_.emplace_back(name, regions_->statistics(values));
        if (case_.output.has_final_maps() && run.style_of(name).kind == MapStyle::Kind::observed)
            run.maps.push_back({name, std::move(values)});
    }

    [[nodiscard]] const std::vector<MapStatistics>& statistics_of(const std::string& map) const {
        return std::ranges::find(statistics_, map, &NamedStatistics::first)->second;
    }

    void write_table(OutputFolder& folder) const {
        CsvWriter table(folder.claim(file_name),
                        {"region", "map", "nodes", "measured", "mean", "sd", "lowest", "median", "highest"},
                        false);
        for (std::size_t region = 0; region <= case_.regions.size(); ++region) {
            for (const auto& [map, by_region] : statistics_) {
                const MapStatistics& own = by_region[region];
                if (own.nodes > 0)
                    table.append_labelled(
                        {region == 0 ? "(all)" : case_.regions[region - 1].name, map,
                         std::to_string(own.nodes), std::to_string(own.measured)},
                        std::array{own.mean, own.deviation, own.lowest, own.median, own.highest});
            }
        }
        table.flush();
    }

    const PreparedTissue& prepared_;
    const CardiacCase& case_;
    std::optional<RegionNodes> regions_;  ///< on the leader
    std::vector<NamedStatistics> statistics_;
};

}  // namespace

std::vector<SlotField> CardiacSimulation::gather_derived_maps() const {
    const CardiacCase& settings = prepared_.settings();
    const VelocityFit fit(settings.anatomy, prepared_.geometry());
    const StimulatedNodes stimulated(prepared_);
    Team& team = share().team();
    std::vector<SlotField> maps;
    for (const MappedBeat& beat : settings.beats.mapped_beats()) {
        const std::vector<double> times_ms =
            prepared_.at_user_slots(team.gather(tissue_.beats().activation_ms(beat.record).read_all()));
        if (!team.is_leader()) continue;
        std::array velocity = fit.map(stimulated.arrivals_ms(times_ms));
        for (std::size_t index = 0; index < count_velocity_maps(settings.anatomy); ++index)
            maps.push_back({beat.prefix + velocity_maps.at(index), std::move(velocity.at(index))});
    }
    std::vector<float> alternans_ms = gather_at_nodes(tissue_.beats().alternans_ms().read_floats());
    if (std::ranges::any_of(alternans_ms, [](float value) { return !std::isnan(value); }))
        maps.push_back({alternans_map, std::move(alternans_ms)});
    return maps;
}

std::vector<MapStyle> beat_map_styles(const CardiacCase& settings, std::span<const Unit> recorded_units) {
    std::vector<MapStyle> styles;
    const auto add = [&](const MappedBeat& beat, const std::string& name, const std::string& stem,
                         MapPicture labels) {
        if (beat.prefix.empty() && (name == activation_map || name == apd90_map)) return;
        labels.title += beat.title;
        const std::string file = beat.prefix + name_in_expressions(stem);
        const bool is_derived = name.starts_with("cv_") || name == alternans_map;
        styles.push_back({.name = beat.prefix + name,
                          .kind = is_derived ? MapStyle::Kind::observed : MapStyle::Kind::result,
                          .picture = labels.value_label.empty() ? "" : file + ".png",
                          .labels = std::move(labels),
                          .carp_file = file + ".dat",
                          .carp_missing = is_derived || name.ends_with("_amplitude") ? 0.0F : -1.0F,
                          .is_drawn_empty = false});
    };
    for (const MappedBeat& beat : settings.beats.mapped_beats()) {
        add(beat, activation_map, "activation",
            {"activation", "activation time (ms)", "not activated", true});
        const std::vector<std::string> names = settings.beats.measures();
        auto name = names.begin();
        const auto add_durations = [&](const std::string& title, const std::string& label) {
            for (const int level : settings.beats.levels) {
                add(beat, *name, name->substr(0, name->size() - 3),
                    {title, fmt::format("{}{} (ms)", label, level), "not repolarised"});
                ++name;
            }
        };
        add_durations("action potential duration", "APD");
        for (const auto& [place, variable] : settings.beats.variables) {
            const std::string unit = format_unit(recorded_units[place]);
            add(beat, *name, *name,
                {"amplitude of " + variable, fmt::format("amplitude ({})", unit), "not activated"});
            styles.back().unit = unit;
            ++name;
            add_durations("duration of " + variable, "duration to ");
        }
        add(beat, velocity_maps[0], "cv", {"conduction velocity", "CV (m/s)", "no plane wave"});
        for (std::size_t index = 1; index < count_velocity_maps(settings.anatomy); ++index)
            add(beat, velocity_maps.at(index), std::string(velocity_maps.at(index), 4), {});
    }
    add({}, alternans_map, "alternans",
        {"alternans of the last two beats", "APD90, even less odd (ms)", "no two beats"});
    return styles;
}

std::shared_ptr<Observer> map_beats(const PreparedTissue& prepared) {
    return std::make_shared<BeatMapper>(prepared);
}

}  // namespace tecido
