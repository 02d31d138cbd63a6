#include "app/results/result_writer.hpp"

#include <algorithm>
#include <cmath>

#include "app/case/anatomy_fields.hpp"
#include "app/results/output_folder.hpp"
#include "base/host.hpp"

namespace tecido {

namespace {

TraceLayout layout_of(const PreparedCase& prepared) {
    const Case& settings = prepared.settings();
    TraceLayout layout{settings.name,
                       {},
                       names_of(settings.output.recorded),
                       prepared.recorded_units(),
                       settings.end_ms / settings.output.trace_every_ms,
                       prepared.plan().precision()};
    for (const Probe& probe : settings.probes) layout.sources.push_back(probe.name);
    if (settings.extracellular) {
        layout.recorded.insert(layout.recorded.begin(), "phi_e");
        layout.recorded_units.insert(layout.recorded_units.begin(), parse_unit("mV"));
    }
    return layout;
}

/// For an .igb file that cannot be continued, since its frames must be evenly spaced.
void set_aside(const std::filesystem::path& path, double start_ms) {
    const std::filesystem::path other =
        std::filesystem::path(path).replace_extension(fmt::format(".until-{:g}-ms.igb", start_ms));
    std::error_code error;
    std::filesystem::rename(path, other, error);
    warn(fmt::format("{} starts after the checkpoint, as the earlier frames are {}.", path.string(),
                     error ? "missing" : "at other times. They are in " + other.string()));
}

std::vector<float> values_by_slot(const Field& field, const Geometry& geometry) {
    std::vector<float> values(geometry.numbering().owned);
    geometry.for_each_batch([&](const SiteBatch& batch) {
        const std::vector<double> own = field.at(batch.sites);
        for (std::size_t at = 0; at < own.size(); ++at) values[batch.slots[at]] = static_cast<float>(own[at]);
    });
    return values;
}

SlotField clipped(SlotField field, double lowest, double highest) {
    for (float& value : field.values) value = static_cast<float>(std::clamp<double>(value, lowest, highest));
    return field;
}

RunHistory start_history(const RunOptions& options, const PreparedCase& prepared, const StateSource* saved) {
    RunHistory history{header_of(layout_of(prepared))};
    for (const EcgChannel& channel : prepared.settings().ecg.channels)
        history.columns.push_back("ecg " + channel.name);
    if (saved != nullptr) history.restore(*saved, options.resume.value());
    open_output_folder(options, history, prepared.settings());
    return history;
}

}  // namespace

ResultWriter::ResultWriter(const RunOptions& options, const PreparedCase& prepared, const StateSource* saved)
    : folder_(options.folder.value()),
      prepared_(prepared),
      history_(start_history(options, prepared, saved)),
      fields_(prepared.domain().output()),
      traces_(folder_, layout_of(prepared)) {
    const Case& settings = prepared.settings();
    const OutputSettings& output = settings.output;
    if (!settings.ecg.channels.empty())
        ecg_.emplace(folder_, settings.name, settings.ecg, settings.end_ms / output.trace_every_ms,
                     prepared.plan().precision() == Precision::mixed);
    if (settings.reentry) reentry_.emplace(prepared, saved);
    history_.replay([&](std::vector<std::vector<double>> rows) { write_traces(std::move(rows)); });
    if (output.for_paraview && (output.frame_every_ms || !history_.frames_ms.empty()))
        frames_.emplace(folder_, *fields_, history_);
    if (!output.frame_every_ms || !output.for_carp) return;
    const double start_ms = saved == nullptr ? 0 : saved->numbers("time_ms").at(0);
    const auto passed = start_ms == 0
                            ? 0
                            : 1 + static_cast<std::int64_t>((start_ms + 0.499 * prepared.plan().step_ms) /
                                                            *output.frame_every_ms);
    const auto add_series = [&](const std::string& name, const std::string& unit) {
        const std::filesystem::path path = folder_ / (name + ".igb");
        if (passed > 0) take_over_file(options.resume.value() / path.filename(), path, false);
        if (passed > 0 && !igb_has_frames(path, fields_->user_shape(), *output.frame_every_ms, passed))
            set_aside(path, start_ms);
        series_.push_back(
            std::make_unique<IgbWriter>(path, fields_->user_shape(), *output.frame_every_ms, unit, passed));
    };
    add_series("vm", "mV");
    if (settings.extracellular) add_series("phie", "mV");
    for (std::size_t at = 0; at < output.recorded.size(); ++at)
        add_series("state_" + name_in_expressions(output.recorded[at].name),
                   format_unit(prepared.recorded_units()[at]));
}

void ResultWriter::save(StateSink& sink) {
    background_.finish();
    history_.save(sink);
    if (reentry_) reentry_->save(sink);
}

void ResultWriter::add_sample(std::vector<float> voltage_mV) {
    background_.submit([this, voltage_mV = std::move(voltage_mV)] { reentry_.value().add(voltage_mV); });
}

void ResultWriter::add_traces(std::vector<std::vector<double>> rows) {
    for (const std::vector<double>& row : rows) history_.add_row(row);
    write_traces(std::move(rows));
}

void ResultWriter::write_traces(std::vector<std::vector<double>> rows) {
    // The last step may pass the end. Its rows are kept only in the history, for a run that goes on.
    const double end_ms = prepared_.settings().end_ms * (1 + 1e-9);
    std::erase_if(rows, [&](const std::vector<double>& row) { return row[0] > end_ms; });
    if (rows.empty()) return;
    background_.submit([this, rows = std::move(rows)]() mutable {
        if (ecg_) ecg_->take_from(rows);
        traces_.add(rows);
    });
}

void ResultWriter::add_frame(double time_ms, std::vector<SlotField> fields) {
    history_.frames_ms.push_back(time_ms);
    background_.submit([this, time_ms, fields = std::move(fields)] {
        for (std::size_t field = 0; field < series_.size(); ++field)
            series_[field]->add_frame(fields_->in_user_order(fields[field].values));
        if (frames_) frames_->add(time_ms, fields);
    });
}

void ResultWriter::write_maps(std::span<const SlotField> maps) const {
    const OutputSettings& output = prepared_.settings().output;
    if (output.for_paraview) fields_->write(folder_ / ("maps" + fields_->extension()), maps, thread_count());
    if (!output.for_carp) return;
    write_carp_values(folder_ / "activation.dat", fields_->in_user_order(maps[0].values), -1);
    write_carp_values(folder_ / "apd90.dat", fields_->in_user_order(maps[1].values), -1);
    write_carp_values(folder_ / "voltage.dat", fields_->in_user_order(maps[2].values), 0);
    if (prepared_.settings().extracellular)
        write_carp_values(folder_ / "phie.dat", fields_->in_user_order(maps[3].values), 0);
}

void ResultWriter::summarise(RunSummary& summary) const {
    summary.reentry = reentry_found_;
    if (!ecg_ || !summary.last_activation_ms) return;
    const Case& settings = prepared_.settings();
    const auto next_pulse_ms = [&](double from_ms) {
        double first_ms = settings.end_ms;
        for (const PulseTrain& train : settings.pulse_trains())
            first_ms = std::min(first_ms, train.first_start_from(from_ms).value_or(first_ms));
        return first_ms;
    };
    const double from_ms = settings.output.beats.from_ms;
    const double activated_ms = *summary.last_activation_ms;
    summary.ecg =
        ecg_->measure(history_, next_pulse_ms(from_ms) < activated_ms ? next_pulse_ms(from_ms) : from_ms,
                      activated_ms, next_pulse_ms(activated_ms));
}

void ResultWriter::finish(double time_ms, std::vector<SlotField>& maps) {
    background_.finish();
    const Case& settings = prepared_.settings();
    if (reentry_) reentry_found_ = reentry_->finish(folder_, maps);
    for (const auto& [name, field] : settings.output.extra_maps)
        maps.push_back({name, values_by_slot(field, prepared_.geometry())});
    if (settings.output.maps) write_maps(maps);
    fields_->write_geometry(folder_, settings.name, settings.output.pictures,
                            settings.output.for_carp && (settings.output.maps || !series_.empty()));
    if (settings.output.pictures) draw(time_ms, maps);
}

void ResultWriter::draw(double time_ms, std::span<const SlotField> maps) const {
    const Case& settings = prepared_.settings();
    std::vector<std::function<void()>> pictures;
    const auto add_map = [&](const char* file, const SlotField& field, const MapPicture& labels) {
        pictures.emplace_back([this, file, &field, labels] {
            MapPicture picture = labels;
            picture.panels = fields_->panels(field.values);
            if (prepared_.plan().bath_nodes > 0) picture.missing_label = "bath, or " + picture.missing_label;
            write_map_picture(folder_ / file, picture);
        });
    };
    add_map("activation.png", maps[0],
            {settings.name + ": activation", "activation time (ms)", "not activated", true});
    if (std::ranges::any_of(maps[1].values, [](float value) { return !std::isnan(value); })) {
        add_map("apd90.png", maps[1],
                {settings.name + ": action potential duration", "APD90 (ms)", "not repolarised"});
    }
    const auto& range_mV = settings.output.voltage_range_mV;
    const SlotField voltage = range_mV ? clipped(maps[2], range_mV->first, range_mV->second) : maps[2];
    add_map("voltage.png", voltage,
            {fmt::format("{}: voltage at {:.6g} ms", settings.name, time_ms),
             range_mV ? "V (mV), clipped" : "V (mV)", "not finite"});
    SlotField frequency;
    for (const SlotField& field : maps) {
        if (field.name == "frequency_Hz" && reentry_found_ && reentry_found_->highest_frequency_Hz) {
            // A few nodes on lines of block have twice the frequency, and would take up the whole scale.
            frequency = clipped(field, 0, *reentry_found_->highest_frequency_Hz);
            add_map("frequency.png", frequency,
                    {settings.name + ": dominant frequency", "frequency (Hz), clipped", "no rhythm"});
        }
        if (field.name == "rotor_share" && reentry_found_ && reentry_found_->rotors > 0)
            add_map("rotors.png", field,
                    {settings.name + ": where rotors stay", "share of the time", "no cells"});
    }
    if (settings.extracellular)
        add_map("phi_e.png", maps[3],
                {fmt::format("{}: extracellular potential at {:.6g} ms", settings.name, time_ms),
                 "phi_e (mV)", "not finite", true});
    pictures.emplace_back([this] { traces_.draw(); });
    if (ecg_) pictures.emplace_back([this] { ecg_->draw(); });
    parallel_ranges(std::ssize(pictures), 1, [&](std::int64_t index, std::int64_t) { pictures[index](); });
}

}  // namespace tecido
