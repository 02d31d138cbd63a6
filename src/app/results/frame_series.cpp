#include "app/results/frame_series.hpp"

#include "app/results/output_folder.hpp"
#include "base/host.hpp"
#include "base/log.hpp"

namespace tecido {

namespace fs = std::filesystem;

FrameSeries::FrameSeries(const fs::path& folder, const FieldOutput& output, const RunHistory& history,
                         double unit_ms)
    : folder_(folder), output_(output), unit_ms_(unit_ms), list_(folder / "frames.pvd") {
    fs::create_directory(folder / "frames");
    for (const double time_ms : history.frames_ms) {
        std::error_code ignored;
        const auto is_there = [&](const char* extension) {
            return fs::exists(history.frame_folder / frame_name(count_, extension), ignored);
        };
        constexpr std::array extensions = {".vti", ".vtu", ".vtkhdf"};
        if (const auto* found = std::ranges::find_if(extensions, is_there); found == extensions.end()) {
            warn(fmt::format("{} lacks some frames from before its checkpoint, so the series has a gap.",
                             history.frame_folder.string()));
        } else {
            take_over_file(history.frame_folder / frame_name(count_, *found),
                           folder / frame_name(count_, *found), true);
            list_.add(time_ms / unit_ms, frame_name(count_, *found));
        }
        ++count_;
    }
}

void FrameSeries::add(double time_ms, std::span<const SlotField> fields) {
    const std::string name = frame_name(count_++, output_.extension());
    output_.write(folder_ / name, fields, std::max(1, default_thread_count() / 4));
    list_.add(time_ms / unit_ms_, name);
}

}  // namespace tecido
