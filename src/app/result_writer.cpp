#include "app/result_writer.hpp"

#include <algorithm>
#include <cmath>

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
                       prepared.plan().precision};
    for (const Probe& probe : settings.probes) layout.sources.push_back(probe.name);
    return layout;
}

}  // namespace

ResultWriter::ResultWriter(std::filesystem::path folder, const PreparedCase& prepared)
    : folder_(std::move(folder)), prepared_(prepared), traces_(folder_, layout_of(prepared)) {
    if (prepared.settings().output.frame_every_ms) {
        std::filesystem::create_directory(folder_ / "frames");
        frames_.emplace(folder_ / "frames.pvd");
    }
}

void ResultWriter::add_traces(std::vector<std::vector<double>> rows) {
    if (!rows.empty()) background_.submit([this, rows = std::move(rows)] { traces_.add(rows); });
}

void ResultWriter::add_frame(double time_ms, std::vector<SlotField> fields) {
    background_.submit([this, time_ms, name = fmt::format("frames/frame_{:06}.vti", frame_count_++),
                        fields = std::move(fields)] {
        write_voxel_fields(folder_ / name, prepared_.grid(), fields, std::max(1, default_thread_count() / 4));
        frames_->add(time_ms, name);
    });
}

void ResultWriter::finish(double time_ms, std::span<const SlotField, 3> maps) {
    background_.finish();
    const Case& settings = prepared_.settings();
    if (settings.output.maps)
        write_voxel_fields(folder_ / "maps.vti", prepared_.grid(), maps, thread_count());
    if (!settings.output.pictures) return;

    std::vector<std::function<void()>> pictures;
    const auto add_map = [&](const char* file, const SlotField& field, const MapPicture& labels) {
        pictures.emplace_back([this, file, &field, labels] {
            MapPicture picture = labels;
            picture.panels = slice_panels(prepared_.grid(), field.values);
            write_map_picture(folder_ / file, picture);
        });
    };
    add_map("activation.png", maps[0],
            {settings.name + ": activation", "activation time (ms)", "not activated", true});
    if (std::ranges::any_of(maps[1].values, [](float value) { return !std::isnan(value); })) {
        add_map("apd90.png", maps[1],
                {settings.name + ": action potential duration", "APD90 (ms)", "not repolarised"});
    }
    add_map("voltage.png", maps[2],
            {fmt::format("{}: voltage at {:.6g} ms", settings.name, time_ms), "V (mV)", "not finite"});
    pictures.emplace_back([this] { traces_.draw(); });
    parallel_ranges(std::ssize(pictures), 1, [&](std::int64_t index, std::int64_t) { pictures[index](); });
}

}  // namespace tecido
