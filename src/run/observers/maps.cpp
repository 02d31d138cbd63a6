#include "base/side_work.hpp"
#include "formats/carp/carp_writer.hpp"
#include "run/observers/observers.hpp"

namespace tecido {

namespace {

std::vector<float> values_by_slot(const Field& field, const Geometry& geometry) {
    std::vector<float> values(geometry.numbering().owned);
    geometry.for_each_batch([&](const SiteBatch& batch) {
        const std::vector<double> own = field.at(batch.sites);
        for (std::size_t at = 0; at < own.size(); ++at) values[batch.slots[at]] = static_cast<float>(own[at]);
    });
    return values;
}

void draw_map(Run& run, const FieldOutput& fields, const MapStyle& style, const std::vector<float>& values) {
    MapPicture picture = style.labels;
    picture.title = fmt::format("{}: {}", run.settings.name, picture.title);
    if (style.kind == MapStyle::Kind::state)
        picture.title += " at " + run.settings.format_time(run.simulation->time_ms());
    if (run.prepared.has_bath) picture.missing_label = "no cells, or " + picture.missing_label;
    picture.colours = run.settings.output.colours;
    if (style.name.ends_with("activation_ms")) picture.contour_spacing = run.settings.output.isochrones_ms;
    std::vector<float> clipped;
    if (const auto& range = style.range) {
        picture.value_label += ", clipped";
        clipped = values;
        for (float& value : clipped)
            value = static_cast<float>(std::clamp<double>(value, range->first, range->second));
    }
    if (const auto& least = style.logarithm_from) {
        picture.value_label = "log10 of the " + picture.value_label;
        clipped = values;
        for (float& value : clipped) value = std::log10(std::max(value, static_cast<float>(*least)));
    }
    picture.panels = fields.panels(clipped.empty() ? values : clipped);
    write_map_picture(run.folder().claim(style.picture), picture);
}

class Maps final : public Observer {
public:
    explicit Maps(const PreparedCase& prepared) : prepared_(prepared), output_(prepared.source().output) {}

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.add_if(output_.maps && output_.for_paraview, "maps" + prepared_.map_extension());
        for (const MapStyle& map : prepared_.maps) {
            names.add_if(output_.maps && output_.for_carp && !map.carp_file.empty(), map.carp_file);
            names.add_if(output_.pictures && !map.picture.empty(), map.picture);
        }
    }

    /// The host has little to do while a GPU steps.
    void start(Run& run) override {
        if (output_.pictures && run.part.device.is_gpu())
            drawing_ = start_beside([&fields = run.fields()] { fields.prepare_panels(); });
    }

    void finish(Run& run) override {
        if (run.maps.empty() || !output_.has_final_maps()) return;
        const FieldOutput& fields = run.fields();
        for (const auto& [name, field] : output_.extra_maps)
            run.maps.push_back({name, values_by_slot(field, prepared_.geometry())});
        if (output_.maps && output_.for_paraview)
            writing_ = do_beside_or_now(
                [&fields, &maps = run.maps, file = run.folder().claim("maps" + fields.extension())] {
                    fields.write(file, maps, thread_count());
                });
        std::vector<std::function<void()>> pictures;
        for (const SlotField& map : std::span(run.maps).first(run.maps.size() - output_.extra_maps.size())) {
            const MapStyle& style = run.style_of(map.name);
            if (output_.maps && output_.for_carp && !style.carp_file.empty())
                write_carp_values(run.folder().claim(style.carp_file), fields.in_user_order(map.values),
                                  style.carp_missing);
            if (!style.picture.empty() &&
                (style.is_drawn_empty ||
                 std::ranges::any_of(map.values, [](float value) { return !std::isnan(value); })))
                pictures.emplace_back([&] { draw_map(run, fields, style, map.values); });
        }
        pictures.insert(pictures.end(), run.pictures.begin(), run.pictures.end());
        if (!output_.pictures) pictures.clear();
        parallel_ranges(std::ssize(pictures), 1,
                        [&](std::int64_t index, std::int64_t) { pictures[index](); });
    }

    void summarise(Run& run) override { close(run, "", ""); }
    void close(Run& /*run*/, const std::string& /*summary*/, const std::string& /*why_stopped*/) override {
        if (writing_.valid()) writing_.get();
    }

private:
    const PreparedCase& prepared_;
    const OutputSettings& output_;
    std::future<void> drawing_;
    std::future<void> writing_;
};

}  // namespace

std::shared_ptr<Observer> write_maps(const PreparedCase& prepared) {
    return std::make_shared<Maps>(prepared);
}

}  // namespace tecido
