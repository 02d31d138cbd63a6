#include "studies/induction/induction_results.hpp"

#include <numbers>

#include "base/host.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "formats/tables/csv_writer.hpp"
#include "geometry/vectors.hpp"
#include "run/observers/report.hpp"

namespace tecido {

namespace {

std::vector<std::string> site_header() {
    return {"site",  "outcome",         "circuit",        "cycle_length_ms", "s2_ms", "s3_ms",
            "s4_ms", "exit_x_mm",       "exit_y_mm",      "exit_z_mm",       "x_mm",  "y_mm",
            "z_mm",  "current_A_per_F", "shortest_s2_ms", "trials"};
}

/// The stimuli of an ordinary case that repeat an induction.
void write_protocol(const InductionSettings& protocol, const SiteOutcome& found, Setting& root) {
    const auto in_ms = [](double time_ms) { return Setting::of(fmt::format("{} ms", time_ms)); };
    const Setting pulse{
        .members = {{"where", Setting::of(electrode_formula(found.position_mm, protocol.radius_mm))},
                    {"current", Setting::of(fmt::format("{} A/F", found.current_A_per_F))},
                    {"duration", in_ms(protocol.duration_ms)}}};
    std::map<std::string, Setting>& stimuli = (root.members["stimulus"] = {}).members;
    (stimuli["s1"] = pulse)
        .members.insert({{"start", in_ms(first_pulse_ms)},
                         {"period", in_ms(protocol.cycle_length_ms)},
                         {"count", Setting::of(protocol.beats)}});
    double last_ms = first_pulse_ms + (protocol.beats - 1) * protocol.cycle_length_ms;
    for (std::size_t number = 2; const double interval_ms : found.intervals_ms) {
        (stimuli[fmt::format("s{}", number)] = pulse)
            .members.insert(
                {{"after", Setting::of(fmt::format("s{}", number - 1))}, {"interval", in_ms(interval_ms)}});
        last_ms += interval_ms;
        ++number;
    }
    root.members.erase("restitution");
    root.members["reentry"] = {};
    root.members["time"].members["end"] =
        in_ms(10 * std::ceil((last_ms + (protocol.cycles + 1) * found.cycle_length_ms) / 10));
    root.members["output"].members["trace_every"] = in_ms(1);
    root.members["output"].members["measure_from"] =
        in_ms(std::round(last_ms + (protocol.cycles - 1) * found.cycle_length_ms));
}

std::vector<float> times_of(const ReentryCircuit& circuit) {
    std::vector<float> times_ms = circuit.phases;
    for (float& time_ms : times_ms) time_ms *= static_cast<float>(circuit.cycle_length_ms);
    return times_ms;
}

/// Phases are interpolated on the circle, so that the end of the cycle is not blended with its start.
std::vector<MapPanel> cyclic_panels(const FieldOutput& output, const ReentryCircuit& circuit) {
    constexpr float turn = 2 * std::numbers::pi_v<float>;
    const auto panels_of = [&](float shift) {
        std::vector<float> values = circuit.phases;
        for (float& value : values) value = std::sin(turn * (value + shift));
        return output.panels(values);
    };
    std::vector<MapPanel> panels = panels_of(0);
    for (auto own = panels.begin(); const MapPanel& cosines : panels_of(0.25)) {
        std::ranges::transform(
            own->values, cosines.values, own->values.begin(), [&](float sine, float cosine) {
                return std::isfinite(sine) ? (0.5F + std::atan2(-sine, -cosine) / turn) *
                                                 static_cast<float>(circuit.cycle_length_ms)
                                           : sine;
            });
        ++own;
    }
    return panels;
}

MapLines line_through(const char* label, std::uint32_t colour, double width_px,
                      std::span<const Point> points_mm) {
    // The path goes from node to node, so it is smoothed.
    const auto mean_near = [&](std::ptrdiff_t at) {
        const std::ptrdiff_t reach = std::min({at, std::ssize(points_mm) - 1 - at, std::ptrdiff_t{4}});
        Point mean_mm = {};
        for (const Point& point_mm : points_mm.subspan(at - reach, 2 * reach + 1))
            add_times(mean_mm, 1 / static_cast<double>(2 * reach + 1), point_mm);
        return mean_mm;
    };
    MapLines lines{label, colour, width_px};
    for (std::ptrdiff_t at = 1; at < std::ssize(points_mm); ++at)
        lines.segments_mm.push_back({mean_near(at - 1), mean_near(at)});
    return lines;
}

void draw_circuit(const std::filesystem::path& png, const std::string& title,
                  const InductionRound::Found& found, const Substrate& substrate) {
    const ReentryCircuit& circuit = found.circuit;
    const OutputSettings& output = substrate.prepared->settings().output;
    MapPicture picture{title,          "time since the exit (ms)", "not activated", true, {},
                       output.colours, output.isochrones_ms};
    MapViews views = substrate.prepared->domain->views;
    const auto [low, high] = substrate.geometry().bounds_mm();
    for (const Point& corner : {low, high}) add_times(picture.middle_mm, 0.5, corner);
    if (views.directions.empty()) {
        // The isthmus faces the viewer, unless it lies near the middle.
        Vector facing =
            difference(circuit.path_mm[(circuit.entrance + circuit.path_mm.size()) / 2], picture.middle_mm);
        if (length_of(facing) < 0.05 * length_of(difference(high, low))) facing = {0, 0, 1};
        views.directions = {facing, difference({}, facing)};
    }
    picture.panels = cyclic_panels(*substrate.prepared->domain->output_with(views), circuit);
    for (MapPanel& panel : picture.panels) {
        // No isochrone runs where the cycle starts again.
        panel.breaks.resize(panel.values.size());
        for (std::size_t at = panel.columns; at < panel.values.size(); ++at) {
            for (const std::size_t other : {at - 1, at - panel.columns}) {
                if (std::abs(panel.values[at] - panel.values[other]) > 0.1 * circuit.cycle_length_ms)
                    panel.breaks[at] = panel.breaks[other] = 1;
            }
        }
    }
    picture.lines = {
        line_through("circuit", 0x222222, 2, circuit.path_mm),
        line_through("isthmus", 0xff8c00, 4, std::span(circuit.path_mm).subspan(circuit.entrance)),
        {"exit", 0x00b4ff, 11, {{circuit.path_mm[0], circuit.path_mm[0]}}}};
    if (!found.lesions_mm.empty())
        picture.lines.push_back({"lesions", 0xff2d6e, 11, {}, 2 * substrate.protocol.lesion_radius_mm});
    for (const Point& centre_mm : found.lesions_mm)
        picture.lines.back().segments_mm.push_back({centre_mm, centre_mm});
    write_map_picture(png, picture);
}

}  // namespace

ResultNames InductionResults::names(const InductionSettings& protocol, std::size_t sites) {
    ResultNames names;
    names.add_if(true,
                 "induction.csv retests.csv circuits.csv lesions.csv ablated.toml report.html maps.vti "
                 "maps.vtu maps.vtkhdf");
    for (std::size_t number = 1; number <= sites * (protocol.ablations + 1); ++number)
        names.add_if(true, fmt::format("circuit-{0}.toml circuit-{0}.png", number));
    return names;
}

void InductionResults::write_table(const std::string& name, const std::vector<std::string>& header,
                                   std::span<const Row> rows) {
    CsvWriter table(folder_.claim(name), header, true);
    for (const Row& row : rows) table.append_labelled(row.labels, row.numbers);
    table.flush();
}

void InductionResults::add_sites(const InductionRound& round) {
    std::vector<Row> rows;
    for (std::size_t site = 0; site < sites_.size(); ++site) {
        const SiteOutcome& own = round.outcomes[site];
        const std::optional<std::size_t> circuit = round.circuit_of[site];
        Row& row = rows.emplace_back(Row{
            {sites_[site].name, own.outcome, circuit ? std::to_string(circuits_.size() + *circuit + 1) : ""},
            {own.cycle_length_ms > 0 ? own.cycle_length_ms : NAN}});
        std::vector<double>& numbers = row.numbers;
        numbers.insert(numbers.end(), own.intervals_ms.begin(), own.intervals_ms.end());
        numbers.resize(4, NAN);
        if (circuit)
            std::ranges::copy(own.circuit.at("path_mm").at(0).get<Point>(), std::back_inserter(numbers));
        numbers.resize(7, NAN);
        numbers.insert(numbers.end(), own.position_mm.begin(), own.position_mm.end());
        numbers.insert(numbers.end(), {own.current_A_per_F,
                                       own.shortest_captured_ms.empty() ? NAN : own.shortest_captured_ms[0],
                                       static_cast<double>(own.trials)});
        summary_["trials"] = summary_.value("trials", 0) + own.trials;
        summary_["simulated_s"] = summary_.value("simulated_s", 0.0) + own.simulated_ms / 1000;
    }
    std::vector<std::string> header = site_header();
    if (rounds_ == 0) return write_table("induction.csv", header, rows);
    header.insert(header.begin(), "ablations");
    for (Row& row : rows) {
        row.labels.insert(row.labels.begin(), std::to_string(rounds_));
        retests_.push_back(std::move(row));
    }
    write_table("retests.csv", header, retests_);
}

void InductionResults::write_circuit(const InductionRound& round, const InductionRound::Found& found,
                                     const Substrate& substrate, const CaseFile& file) {
    const std::size_t number = circuits_.size() + 1;
    const ReentryCircuit& circuit = found.circuit;
    std::vector<std::string> sites;
    for (std::size_t site = 0; site < sites_.size(); ++site) {
        if (round.circuit_of[site] == static_cast<std::size_t>(&found - round.circuits.data()))
            sites.push_back(sites_[site].name);
    }
    Row& row = circuits_.emplace_back(
        Row{{std::to_string(number), std::to_string(rounds_), join(sites, " ")}, {circuit.cycle_length_ms}});
    for (const Point& point_mm : {circuit.path_mm[circuit.entrance], circuit.path_mm[0]})
        row.numbers.insert(row.numbers.end(), point_mm.begin(), point_mm.end());
    row.numbers.push_back(static_cast<double>(found.lesions_mm.size()));
    Setting replay = file.settings;
    write_protocol(substrate.protocol, round.outcomes[found.site], replay);
    folder_.write(fmt::format("circuit-{}.toml", number),
                  "# This case induces one circuit again.\n" + format_settings(replay));
    if (substrate.prepared->settings().output.pictures)
        draw_circuit(folder_.claim(fmt::format("circuit-{}.png", number)),
                     fmt::format("{}: circuit {}, at a cycle length of {:.0f} ms", file.name, number,
                                 circuit.cycle_length_ms),
                     found, substrate);
}

void InductionResults::write_maps(const InductionRound& round, const Substrate& substrate) {
    const OutputSettings& wanted = substrate.prepared->settings().output;
    has_report_ = wanted.report;
    if (round.circuits.empty()) return;
    std::vector<SlotField> maps;
    maps.reserve(round.circuits.size());
    for (const InductionRound::Found& found : round.circuits)
        maps.push_back({fmt::format("circuit_{}_ms", maps.size() + 1), times_of(found.circuit)});
    const std::unique_ptr<FieldOutput> output = substrate.prepared->output();
    if (wanted.maps) output->write(folder_.claim("maps" + output->extension()), maps, thread_count());
    std::vector<NodeField> shown;
    shown.reserve(maps.size());
    for (const SlotField& map : maps) shown.push_back({map.name, map.values});
    if (has_report_) scene_.emplace(output->scene(100'000, {})).add_maps(shown);
}

std::string InductionResults::add(const InductionRound& round, const Substrate& substrate,
                                  const CaseFile& file) {
    const auto inducing = std::ranges::count(round.outcomes, "sustained", &SiteOutcome::outcome);
    if (rounds_ == 0) {
        summary_ = {{"format", summary_format},
                    {"version", version()},
                    {"sites", sites_.size()},
                    {"inducible_sites", inducing},
                    {"circuits", round.circuits.size()}};
        write_maps(round, substrate);
    }
    summary_["inducible_sites_at_the_end"] = inducing;
    add_sites(round);
    std::string lines;
    for (const InductionRound::Found& found : round.circuits) {
        write_circuit(round, found, substrate, file);
        const auto [x, y, z] = found.circuit.path_mm[0];
        const std::size_t lesions = found.lesions_mm.size();
        lines += fmt::format(
            "circuit  {} has a cycle length of {:.0f} ms and its exit at ({:.1f}, {:.1f}, {:.1f}) mm{}\n",
            circuits_.size(), found.circuit.cycle_length_ms, x, y, z,
            lesions == 0 ? "" : fmt::format(", and takes {} lesion{}", lesions, lesions == 1 ? "" : "s"));
    }
    write_table("circuits.csv",
                {"circuit", "ablations", "sites", "cycle_length_ms", "entrance_x_mm", "entrance_y_mm",
                 "entrance_z_mm", "exit_x_mm", "exit_y_mm", "exit_z_mm", "lesions"},
                circuits_);
    ++rounds_;
    return lines;
}

std::string InductionResults::finish(const CaseFile& ablated, std::span<const Point> lesions_mm,
                                     double total_s) {
    std::vector<Row> rows;
    for (const Point& centre_mm : lesions_mm)
        rows.push_back({{std::to_string(rows.size() + 1)}, {centre_mm.begin(), centre_mm.end()}});
    write_table("lesions.csv", {"lesion", "x_mm", "y_mm", "z_mm"}, rows);
    Setting settings = ablated.settings;
    settings.members["induction"] = ablated.induction.value();
    folder_.write("ablated.toml",
                  "# The case with the lesions of tecido induce.\n" + format_settings(settings));
    const int left = summary_.at("inducible_sites_at_the_end");
    summary_.update({{"ablations", rounds_ - 1},
                     {"lesions", lesions_mm.size()},
                     {"timing", {{"total_s", total_s}}},
                     {"warnings", take_warnings()}});
    const std::string text =
        summary_.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
    if (has_report_) write_report(folder_, {ablated.name}, text, scene_ ? scene_->text() : "");
    folder_.write(summary_name, text);
    std::string lines = fmt::format("induced  a sustained re-entry from {} of {} sites\n",
                                    summary_.at("inducible_sites").get<int>(), sites_.size());
    if (rounds_ > 1)
        lines += fmt::format("ablated  with {} lesion{}, after which {} inducible\n", lesions_mm.size(),
                             lesions_mm.size() == 1 ? "" : "s",
                             left == 0 ? "nothing is" : fmt::format("{} of the sites are still", left));
    return lines;
}

}  // namespace tecido
