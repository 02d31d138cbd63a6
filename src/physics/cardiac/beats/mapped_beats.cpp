#include <algorithm>

#include "base/host.hpp"
#include "base/quantile.hpp"
#include "base/side_work.hpp"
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
    BeatMapper(const PreparedCase& prepared, const CardiacCase& settings, const Zones& zones)
        : prepared_(prepared), case_(settings), zones_(zones) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(file_name);
    }

    void start(Run& run) override {
        std::vector<std::uint8_t> is_bath = run.simulation_as<FieldSimulation>().gather_bath();
        if (!run.part.team.is_leader()) return;
        regions_ready_ = start_beside([this, is_bath = std::move(is_bath)] {
            return RegionNodes(prepared_.geometry(), zones_, case_.regions.size(), is_bath);
        });
    }

    void finish(Run& run) override {
        const auto& simulation = run.simulation_as<FieldSimulation>();
        if (regions_ready_.valid()) regions_.emplace(regions_ready_.get());
        std::vector<std::string> measures = case_.beats.measures();
        measures.insert(measures.begin(), activation_map);
        for (const MappedBeat& beat : case_.beats.mapped_beats()) {
            for (const std::string& name : measures)
                add(run, beat.prefix + name,
                    simulation.gather_at_nodes(simulation.field(beat.prefix + name).read_floats()));
        }
        for (auto& [name, values] : simulation.gather_derived_maps()) {
            add(run, name, std::move(values));
        }
        if (!regions_) return;
        measure_waiting(run);
        write_table(run.folder());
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
    static constexpr int most_waiting = 8;
    using NamedStatistics = std::pair<std::string, std::vector<MapStatistics>>;

    void add(Run& run, const std::string& name, std::vector<float> values) {
        if (!regions_) return;
        waiting_.push_back({name, std::move(values)});
        if (std::ssize(waiting_) == std::min(thread_count(), most_waiting)) measure_waiting(run);
    }

    void measure_waiting(Run& run) {
        const std::size_t first = statistics_.size();
        statistics_.resize(first + waiting_.size());
        parallel_ranges(std::ssize(waiting_), 1, [&](std::int64_t index, std::int64_t) {
            const auto& [name, values] = waiting_[index];
            statistics_[first + index] = {name, regions_.value().statistics(values)};
            if (name.ends_with(velocity_maps[0])) run.style_of(name).range = usual_speeds(values);
        });
        for (SlotField& map : std::exchange(waiting_, {})) {
            if (case_.output.has_final_maps() && run.style_of(map.name).kind == MapStyle::Kind::observed)
                run.maps.push_back(std::move(map));
        }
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

    const PreparedCase& prepared_;
    const CardiacCase& case_;
    const Zones& zones_;
    std::optional<RegionNodes> regions_;  ///< on the leader
    std::vector<SlotField> waiting_;      ///< for their statistics, which several get at once
    std::vector<NamedStatistics> statistics_;
    std::future<RegionNodes> regions_ready_;
};

}  // namespace

void add_velocity_maps(const Anatomy& anatomy, const Geometry& geometry, const MappedBeat& beat,
                       std::span<const double> times_ms, std::vector<SlotField>& maps) {
    std::array velocity = VelocityFit(anatomy, geometry).map(times_ms);
    for (std::size_t index = 0; index < count_velocity_maps(anatomy); ++index)
        maps.push_back({beat.prefix + velocity_maps.at(index), std::move(velocity.at(index))});
}

std::vector<SlotField> CardiacSimulation::gather_derived_maps() const {
    const CardiacCase& settings = prepared_.settings();
    const StimulatedNodes stimulated(prepared_);
    Team& team = share().team();
    std::vector<SlotField> maps;
    for (const MappedBeat& beat : settings.beats.mapped_beats()) {
        std::vector<double> times_ms =
            prepared_.at_user_slots(team.gather(tissue_.beats().activation_ms(beat.record).read_all()));
        if (team.is_leader())
            add_velocity_maps(settings.anatomy, prepared_.geometry(), beat,
                              stimulated.arrivals_ms(std::move(times_ms)), maps);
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

std::shared_ptr<Observer> map_beats(const PreparedCase& prepared, const CardiacCase& settings,
                                    const Zones& zones) {
    return std::make_shared<BeatMapper>(prepared, settings, zones);
}

void summarise_wave(const PreparedCase& prepared, const CardiacCase& settings, const BeatMaps::Totals& totals,
                    std::int64_t nodes_with_cells,
                    const std::function<double(const char* map, Slot slot)>& value_at, Summary& summary) {
    constexpr std::size_t most_printed_probes = 20;
    const auto activated = static_cast<double>(totals.activated);
    const double fraction = activated / static_cast<double>(nodes_with_cells);
    summary.results["activation"] = {{"fraction", fraction},
                                     {"mean_ms", activated > 0 ? Json(totals.sum_ms / activated) : Json()},
                                     {"last_ms", activated > 0 ? Json(totals.last_ms) : Json()}};
    summary.results["probes"] = Json::object();
    summary.lines += fmt::format("wave     {:.4g}% of the nodes activated{}\n", 100 * fraction,
                                 activated > 0 ? ", the last at " + format_ms(totals.last_ms) : "");
    for (auto slot = prepared.probe_slots.begin(); const Probe& probe : settings.probes) {
        const auto value_of = [&](const char* map) {
            const double value = *slot < 0 ? NAN : value_at(map, *slot);
            return std::isnan(value) ? std::nullopt : std::optional(value);
        };
        const std::optional<double> activation_ms = value_of(activation_map);
        const std::optional<double> apd90_ms = value_of(apd90_map);
        summary.results["probes"][probe.name] = {
            {activation_map, or_null(activation_ms)},
            {apd90_map, or_null(apd90_ms)},
            {"node_mm", *slot < 0 ? probe.position_mm : prepared.geometry().position_mm(*slot)}};
        ++slot;
        if (prepared.probe_slots.size() <= most_printed_probes)
            summary.lines += fmt::format("probe    {}: activation {}, APD90 {}\n", probe.name,
                                         format_ms(activation_ms), format_ms(apd90_ms));
    }
}

}  // namespace tecido
