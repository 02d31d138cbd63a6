#include "physics/cardiac/live_tissue.hpp"

#include "physics/cardiac/beats/beat_reading.hpp"
#include "physics/cardiac/observers/cardiac_observers.hpp"

namespace tecido {

LiveTissue::LiveTissue(std::shared_ptr<const PreparedTissue> prepared, Device& device, RunOptions options)
    : SteppedRun(std::move(prepared), device, std::move(options)),
      tissue_(static_cast<const PreparedTissue&>(*prepared_)),
      cardiac_(run_.simulation_as<CardiacSimulation>()) {
    const CardiacCase& settings = tissue_.settings();
    if (!settings.probes.empty() || !settings.ecg.channels.empty())
        observers_.push_back(keep_traces(tissue_, log_.traces));
    if (!settings.probes.empty()) {
        beats_.emplace(tissue_, cardiac_.share());
        observers_.push_back(std::make_shared<BeatReading>(beats_));
    }
    for (const auto& observer : observers_) {
        run_.watch(observer);
        observer->observe(run_);
    }
}

std::unique_ptr<SteppedRun> LiveTissue::copy() const {
    const Moment now = keep();
    auto other = std::make_unique<LiveTissue>(std::static_pointer_cast<const PreparedTissue>(prepared_),
                                              run_.part.device, RunOptions{.state = &now.state});
    other->go_to(now);
    return other;
}

LiveTissue::Moment LiveTissue::keep() const {
    Moment now{log_, beats_ ? std::make_shared<ProbeBeats>(*beats_) : nullptr, {}, wanted_ms_};
    cardiac_.save(now.state);
    return now;
}

void LiveTissue::go_to(const Moment& moment) {
    std::vector<StimulusSites> stimuli;
    stimuli.reserve(moment.pacings.size());
    for (const Pacing& each : moment.pacings)
        stimuli.push_back({each.slots, {each.current_A_per_F}, {{each.pulses, 1}}});
    cardiac_.restart(moment.state, std::move(stimuli));
    wanted_ms_ = moment.time_ms;
    log_.pacings = moment.pacings;
    if (moment.beats) beats_.emplace(*moment.beats);
    for (const auto& observer : observers_) {
        observer->start(run_);
        observer->observe(run_);
    }
    log_.traces = moment.traces;
}

LiveTissue::Pacing LiveTissue::locate(const Field& where) const {
    if (tissue_.settings().is_timed)
        throw InputError(
            where.place(),
            "the waves of this physics are timed beforehand, so it takes no new stimulus. Use a monodomain.");
    const Geometry& nodes = tissue_.solved().geometry();
    Pacing pacing{where, nodes.select(tissue_.subdivision ? tissue_.subdivision->keeping_thin_parts(
                                                                {&where, 1}, tissue_.geometry())[0]
                                                          : where)};
    std::erase_if(pacing.slots, [&](Slot slot) { return cardiac_.is_bath(slot); });
    if (pacing.slots.empty()) refuse_empty(where, "stimulus", "node with cells", nodes);
    return pacing;
}

void LiveTissue::add(std::span<const Pacing> pacings) {
    Moment now = keep();
    now.pacings.insert(now.pacings.end(), pacings.begin(), pacings.end());
    go_to(now);
}

std::vector<float> LiveTissue::at_centres(const ScalarArray& values) {
    const auto solved_slot = [&](Slot slot) {
        if (!tissue_.subdivision) return slot;
        const std::span<const int> centres = tissue_.subdivision->centres[slot];
        return centres.empty() ? 0 : centres[0];
    };
    Device& device = run_.part.device;
    const Slot slots = tissue_.geometry().numbering().owned;
    ScalarArray picked = values;
    if (tissue_.subdivision) {
        std::vector<kernel::Offset> offsets;
        for (Slot slot = 0; slot < slots && centres_.size() == 0; ++slot)
            offsets.push_back(solved_slot(slot));
        if (!offsets.empty()) centres_ = {device, offsets};
        picked = {device, values.precision(), centres_.size()};
        cardiac_.gather_kernel().run({values.data(), values.data(), centres_.data(), 1, picked.data()},
                                     slots);
    }
    std::vector<float> own = picked.read_floats();
    for (Slot slot = 0; slot < slots && tissue_.has_bath; ++slot) {
        if (cardiac_.is_bath(solved_slot(slot))) own[slot] = NAN;
    }
    return own;
}

std::vector<float> LiveTissue::voltage_mV() { return at_centres(cardiac_.tissue().voltage_mV()); }

std::vector<float> LiveTissue::latest_activation_ms() {
    const ScalarArray times_ms = cardiac_.tissue().beats().activation_ms(kernel::record_latest);
    return at_centres({run_.part.device, cardiac_.share().precision(), times_ms.read_all()});
}

std::vector<double> LiveTissue::trace_column(std::size_t column) {
    std::vector<double> values;
    for (const std::vector<double>& row : log_.traces) values.push_back(row[column]);
    return values;
}

LiveTissue::Columns LiveTissue::probe_traces() {
    const CardiacCase& settings = tissue_.settings();
    std::vector<std::string> variables = names_of(settings.output.recorded);
    if (settings.extracellular) variables.insert(variables.begin(), "phi_e");
    variables.insert(variables.begin(), "V");
    Columns columns = {{"time_ms", trace_column(0)}};
    for (const Probe& probe : settings.probes) {
        for (const std::string& variable : variables)
            columns.emplace_back(probe.name + "." + variable, trace_column(columns.size()));
    }
    return columns;
}

LiveTissue::Columns LiveTissue::ecg() {
    const CardiacCase& settings = tissue_.settings();
    const std::size_t first =
        1 + settings.probes.size() * ((settings.extracellular ? 2 : 1) + settings.output.recorded.size());
    Columns columns = {{"time_ms", trace_column(0)}};
    for (std::size_t column = first + settings.ecg.channels.size(); const EcgLead& lead : settings.ecg.leads)
        columns.emplace_back(lead.name, trace_column(column++));
    for (std::size_t column = first; const EcgChannel& channel : settings.ecg.channels) {
        const bool is_lead_too = std::ranges::count(settings.ecg.leads, channel.name, &EcgLead::name) > 0;
        columns.emplace_back(channel.name + (is_lead_too ? ".electrode" : ""), trace_column(column++));
    }
    return columns;
}

std::map<std::string, LiveTissue::Columns> LiveTissue::beats() {
    std::map<std::string, Columns> all;
    if (!beats_) return all;
    beats_->read(cardiac_.tissue().beats());
    const BeatSettings& settings = tissue_.plan().beats;
    for (std::size_t probe = 0; probe < tissue_.settings().probes.size(); ++probe) {
        Columns& columns = all[tissue_.settings().probes[probe].name] = {{"beat", {}}};
        for (const std::string& name : ProbeBeat::columns(settings))
            columns.emplace_back(name, std::vector<double>());
        for (const ProbeBeat& beat : beats_->of_probe(probe)) {
            columns[0].second.push_back(beat.number);
            for (std::size_t column = 1; const double value : beat.row(settings))
                columns[column++].second.push_back(value);
        }
    }
    return all;
}

std::unique_ptr<SteppedRun> start_stepping(const ReadCase& source, Device& device, RunOptions options) {
    const std::shared_ptr<const PreparedCase> prepared = source.prepare({device});
    if (auto tissue = std::dynamic_pointer_cast<const PreparedTissue>(prepared))
        return std::make_unique<LiveTissue>(std::move(tissue), device, std::move(options));
    return std::make_unique<SteppedRun>(prepared, device, std::move(options));
}

}  // namespace tecido
