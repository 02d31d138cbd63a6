#include "physics/eikonal/lead_scan.hpp"

#include "base/host.hpp"
#include "base/job.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"
#include "formats/tables/csv_writer.hpp"
#include "geometry/nearest_points.hpp"
#include "physics/eikonal/activation_ecg.hpp"
#include "physics/eikonal/eikonal_simulation.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

constexpr const char* table_name = "scan.csv";

struct ScannedBeat {
    double total_ms = NAN;  ///< from the first activation to the last
    double qrs_ms = NAN;

    [[nodiscard]] double duration_ms() const { return std::isnan(qrs_ms) ? total_ms : qrs_ms; }
};

/// A wave stops where it meets another, so each node activates with the earlier of the two. One solve for
/// each site therefore serves all delays.
class LeadScanner final : public Observer {
public:
    LeadScanner(const PreparedEikonal& prepared, std::span<const Slot> slots)
        : prepared_(prepared), scan_(prepared.settings().scan.value()), slots_(slots) {
        for (const Slot slot : slots) sites_mm_.push_back(prepared.geometry().position_mm(slot));
    }

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(table_name);
    }

    void finish(Run& run) override {
        if (run.simulation->steps() == 0) return;
        if (!prepared_.settings().ecg.channels.empty()) ecg_.emplace(prepared_);
        try_sites(run.simulation_as<EikonalSimulation>());
        write_table(run);
        if (prepared_.settings().output.has_final_maps())
            std::ranges::move(paint_maps(), std::back_inserter(run.maps));
    }

    void summarise(Run& run) override {
        if (beats_.empty()) return;
        const std::size_t best =
            std::ranges::min_element(beats_, {}, &ScannedBeat::total_ms) - beats_.begin();
        const Point& site_mm = sites_mm_[best / delays()];
        const double delay_ms = scan_.delays_ms[best % delays()];
        run.summary.results["scan"] = {
            {"sites", slots_.size()},
            {"without", {{"total_ms", without_.total_ms}, {"qrs_ms", without_.qrs_ms}}},
            {"best",
             {{"position_mm", site_mm},
              {"delay_ms", delay_ms},
              {"total_ms", beats_[best].total_ms},
              {"qrs_ms", beats_[best].qrs_ms}}}};
        run.summary.lines += fmt::format(
            "scan     of {} sites: the {} goes from {:.0f} ms to {:.0f} ms with a lead at {}, and a delay of "
            "{:g} ms\n",
            slots_.size(), ecg_ ? "QRS" : "activation", without_.duration_ms(), beats_[best].duration_ms(),
            format_point(site_mm), delay_ms);
    }

private:
    [[nodiscard]] std::size_t delays() const { return scan_.delays_ms.size(); }

    [[nodiscard]] ScannedBeat measure(std::span<const float> own_ms, std::span<const float> lead_ms,
                                      float start_ms) const {
        std::vector<float> times_ms(own_ms.size());
        float first_ms = kernel::never;
        float last_ms = -kernel::never;
        for (std::size_t slot = 0; slot < times_ms.size(); ++slot) {
            const float time_ms = std::min(own_ms[slot], lead_ms[slot] + start_ms);
            const bool is_reached = time_ms < kernel::never / 2;
            times_ms[slot] = is_reached ? time_ms : NAN;
            first_ms = std::min(first_ms, time_ms);
            last_ms = is_reached ? std::max(last_ms, time_ms) : last_ms;
        }
        if (last_ms < first_ms) return {};
        for (float& time_ms : times_ms) time_ms -= first_ms;
        constexpr float longest_qrs_ms = 5000;
        return {last_ms - first_ms, ecg_ && last_ms - first_ms < longest_qrs_ms
                                        ? ecg_->qrs_ms(times_ms, last_ms - first_ms)
                                        : NAN};
    }

    void try_sites(EikonalSimulation& simulation) {
        const WavePlan& plan = prepared_.plan();
        const std::vector<double> pulses_ms = plan.first_pulses_ms();
        const double first_pulse_ms = pulses_ms.empty() ? 0 : std::ranges::min(pulses_ms);
        const std::vector<float> own_ms = simulation.conduct(std::array{WaveStart{pulses_ms}})[0].on_host();
        without_ = measure(own_ms, own_ms, 0);
        beats_.resize(slots_.size() * delays());
        for (std::size_t first = 0; first < slots_.size(); first += prepared_.members()) {
            stop_if_asked();
            std::vector<WavePlan::Set> sets(
                std::min<std::size_t>(prepared_.members(), slots_.size() - first));
            std::vector<WaveStart> waves;
            for (std::size_t site = first; WavePlan::Set& set : sets) {
                for (const WaveMedium::Reach& way :
                     plan.medium->reach(sites_mm_[site], slots_[site], plan.tables[0]))
                    set.seeds.push_back(seed_along(way, plan.tables[0], 0));
                waves.push_back({std::vector(pulses_ms.size(), HUGE_VAL), &set});
                ++site;
            }
            std::vector<std::vector<float>> leads_ms;
            for (const Activation& wave : simulation.conduct(waves)) leads_ms.push_back(wave.times_ms.read());
            parallel_ranges(
                static_cast<std::int64_t>(sets.size() * delays()), 1, [&](std::int64_t at, std::int64_t) {
                    beats_[first * delays() + at] =
                        measure(own_ms, leads_ms[at / delays()],
                                static_cast<float>(first_pulse_ms + scan_.delays_ms[at % delays()]));
                });
        }
    }

    void write_table(Run& run) const {
        CsvWriter table(run.folder().claim(table_name),
                        {"site", "x_mm", "y_mm", "z_mm", "aha", "delay_ms", "total_ms", "qrs_ms"}, true);
        const auto& ventricles = prepared_.settings().anatomy.ventricles;
        for (std::size_t at = 0; at < beats_.size(); ++at) {
            const Site site = prepared_.geometry().site(slots_[at / delays()]);
            const auto& [x, y, z] = site.position_mm;
            table.append_labelled(
                {std::to_string(at / delays() + 1)},
                std::array{x, y, z, ventricles ? ventricles->coordinate_at(&Ventricles::aha, site, 0) : NAN,
                           scan_.delays_ms[at % delays()], beats_[at].total_ms, beats_[at].qrs_ms});
        }
        table.flush();
    }

    /// By site, in the order of `list_scan_maps`.
    [[nodiscard]] std::vector<std::vector<double>> values_of_sites() const {
        std::vector<std::vector<double>> all;
        for (std::size_t site = 0; site < slots_.size(); ++site) {
            const std::span<const ScannedBeat> own = std::span(beats_).subspan(site * delays(), delays());
            const auto best = std::ranges::min_element(own, {}, &ScannedBeat::total_ms);
            std::vector<double>& values = all.emplace_back(1, scan_.delays_ms[best - own.begin()]);
            for (std::size_t at = 0; at <= delays(); ++at) {
                const ScannedBeat& beat = at == 0 ? *best : own[at - 1];
                values.push_back(beat.total_ms);
                if (ecg_) values.push_back(beat.qrs_ms);
            }
        }
        return all;
    }

    /// A node has a weighted mean of the sites near it, so that a surface's values reach through the wall.
    [[nodiscard]] std::vector<SlotField> paint_maps() const {
        const std::vector<std::vector<double>> values = values_of_sites();
        const Geometry& geometry = prepared_.geometry();
        std::vector<SlotField> maps;
        for (const MapStyle& style : list_scan_maps(prepared_.settings()))
            maps.push_back({style.name, std::vector<float>(geometry.numbering().owned, NAN)});
        const PointTree tree(sites_mm_);
        const double width_mm2 = std::pow(0.6 * std::max(scan_.spacing_mm, geometry.spacing_mm()), 2);
        const double reach_mm = 12 + scan_.spacing_mm / 2;
        parallel_ranges(
            geometry.numbering().owned, Geometry::batch_slots, [&](std::int64_t begin, std::int64_t end) {
                NearPoints near;
                for (auto slot = static_cast<Slot>(begin); slot < end; ++slot) {
                    if (!geometry.is_used(slot)) continue;
                    tree.find(geometry.position_mm(slot), 7, near);
                    if (near.squares[0] > reach_mm * reach_mm) continue;
                    std::vector<double> sums(maps.size());
                    double weights = 0;
                    for (std::size_t at = 0; at < near.points.size(); ++at) {
                        const double weight = std::exp((near.squares[0] - near.squares[at]) / width_mm2);
                        for (std::size_t map = 0; map < maps.size(); ++map)
                            sums[map] += weight * values[near.points[at]][map];
                        weights += weight;
                    }
                    for (std::size_t map = 0; map < maps.size(); ++map)
                        maps[map].values[slot] = static_cast<float>(sums[map] / weights);
                }
            });
        return maps;
    }

    const PreparedEikonal& prepared_;
    const LeadScan& scan_;
    std::span<const Slot> slots_;
    std::vector<Point> sites_mm_;
    std::optional<ActivationEcg> ecg_;
    ScannedBeat without_;
    std::vector<ScannedBeat> beats_;  ///< site after site, for each delay
};

}  // namespace

std::vector<Slot> choose_scanned_slots(const WavePlan& plan) {
    constexpr std::size_t most_sites = 5000;
    const LeadScan& scan = plan.settings.scan.value();
    std::vector<Slot> candidates = plan.geometry.select(scan.where);
    std::erase_if(candidates, [&](Slot slot) { return plan.cells && plan.cells->speeds[slot] == 0; });
    if (candidates.empty()) refuse_empty(scan.where, "scan", "node that can fire", plan.geometry);
    std::ranges::sort(candidates, {}, [&](Slot slot) { return plan.geometry.number_of(slot); });
    std::vector<Slot> chosen;
    std::vector<Point> taken_mm;
    for (const Slot slot : candidates) {
        const Point own_mm = plan.geometry.position_mm(slot);
        // The latest are the likeliest to be near.
        if (std::any_of(taken_mm.rbegin(), taken_mm.rend(), [&](const Point& other_mm) {
                return length_of(difference(own_mm, other_mm)) < scan.spacing_mm;
            }))
            continue;
        if (chosen.size() == most_sites)
            throw InputError(scan.where.place(), "the place has over {} sites. Give a larger scan.spacing.",
                             most_sites);
        chosen.push_back(slot);
        taken_mm.push_back(own_mm);
    }
    return chosen;
}

std::vector<MapStyle> list_scan_maps(const EikonalCase& settings) {
    std::vector<MapStyle> maps;
    const auto add = [&](const std::string& name, const std::string& title, const char* label) {
        maps.push_back({name, MapStyle::Kind::observed, "", {title, label, "not scanned"}});
    };
    add("scan_delay_ms", "the best delay for each site", "delay (ms)");
    const std::vector<double>& delays_ms = settings.scan.value().delays_ms;
    for (std::size_t at = 0; at <= delays_ms.size(); ++at) {
        const std::string stem = at == 0 ? "scan" : fmt::format("scan_{}", at);
        const std::string when =
            at == 0 ? "at its best delay" : fmt::format("at a delay of {:g} ms", delays_ms[at - 1]);
        add(stem + "_total_ms", "total activation time by site, " + when, "total activation time (ms)");
        if (!settings.ecg.channels.empty())
            add(stem + "_qrs_ms", "QRS duration by site, " + when, "QRS duration (ms)");
    }
    return maps;
}

std::shared_ptr<Observer> scan_leads(const PreparedEikonal& prepared, std::span<const Slot> slots) {
    return std::make_shared<LeadScanner>(prepared, slots);
}

}  // namespace tecido
