#include "app/result_writer.hpp"

#include <algorithm>
#include <cmath>

#include "app/output_folder.hpp"
#include "base/host.hpp"
#include "base/version.hpp"

namespace tecido {

namespace {

/// More curves or panels than this cannot be told apart, and more rows cannot be seen.
constexpr std::size_t most_curves = 12;
constexpr std::size_t most_panels = 6;
constexpr double most_plotted_rows = 200000;

}  // namespace

ResultWriter::ResultWriter(std::filesystem::path folder, const PreparedCase& prepared)
    : folder_(std::move(folder)), prepared_(prepared) {
    const Case& settings = prepared.settings();
    clear_output_folder(folder_);
    write_file_atomically(folder_ / "case.toml",
                          fmt::format("# The case as tecido {} ran it, with defaults filled in.\n{}",
                                      version(), format_settings(settings.settings)));
    std::vector<std::string> variables = {"V"};
    plot_ = {.title = settings.name, .x_label = "time (ms)", .panels = {{.y_label = "V (mV)"}}};
    for (std::size_t index = 0; index < settings.output.recorded.size(); ++index) {
        variables.push_back(settings.output.recorded[index].name);
        if (plot_.panels.size() == most_panels) continue;
        plot_.panels.push_back({.y_label = fmt::format("{} ({})", variables.back(),
                                                       format_unit(prepared.recorded_units()[index]))});
    }
    std::vector<std::string> header = {"time_ms"};
    for (const Probe& probe : settings.probes) {
        for (const std::string& variable : variables)
            header.push_back(fmt::format("{}.{}", probe.name, variable));
        for (PlotPanel& panel : plot_.panels) {
            if (panel.curves.size() < most_curves) panel.curves.push_back({.name = probe.name});
        }
    }
    traces_.emplace(folder_ / "probes.csv", header, prepared.plan().precision == Precision::mixed ? 8 : 15);
    if (settings.output.frame_every_ms) {
        std::filesystem::create_directory(folder_ / "frames");
        frames_.emplace(folder_ / "frames.pvd");
    }
}

void ResultWriter::add_traces(std::vector<std::vector<double>> rows) {
    if (rows.empty()) return;
    background_.submit([this, rows = std::move(rows)] {
        traces_->append(rows);
        const Case& settings = prepared_.settings();
        const double every_ms = settings.output.trace_every_ms;
        const auto stride =
            static_cast<std::int64_t>(std::ceil(settings.end_ms / every_ms / most_plotted_rows));
        for (const std::vector<double>& row : rows) {
            if (std::llround(row[0] / every_ms) % stride != 0) continue;
            for (std::size_t variable = 0; variable < plot_.panels.size(); ++variable) {
                std::size_t column = 1 + variable;
                for (Curve& curve : plot_.panels[variable].curves) {
                    curve.x.push_back(row[0]);
                    curve.y.push_back(row[column]);
                    column += 1 + settings.output.recorded.size();
                }
            }
        }
    });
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
    if (!settings.probes.empty())
        pictures.emplace_back([this] { write_line_plot(folder_ / "probes.png", plot_); });
    parallel_ranges(std::ssize(pictures), 1, [&](std::int64_t index, std::int64_t) { pictures[index](); });
}

}  // namespace tecido
