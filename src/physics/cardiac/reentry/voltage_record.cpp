#include "physics/cardiac/reentry/voltage_record.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/host.hpp"
#include "case/pulse_train.hpp"
#include "physics/cardiac/plan/cell_plan.hpp"

namespace tecido {

VoltageRecord::Scale choose_record_scale(const ReentrySettings& settings, const std::vector<CellPlan>& cells,
                                         double step_ms) {
    double rest_mV = HUGE_VAL;
    double peak_mV = -HUGE_VAL;
    double width_ms = HUGE_VAL;
    for (const CellPlan& plan : cells) {
        const Survey& survey = plan.analysis.survey;
        if (survey.stimulus_A_per_F <= 0) continue;
        rest_mV = std::min(rest_mV, survey.lowest_mV());
        peak_mV = std::max(peak_mV, survey.lowest_mV() + survey.amplitude_mV());
        width_ms = std::min(width_ms, survey.half_width_ms());
    }
    VoltageRecord::Scale scale;
    if (rest_mV < peak_mV) scale = {.amplitude_mV = peak_mV - rest_mV, .rest_mV = rest_mV};
    scale.threshold_mV = settings.threshold_mV.value_or(scale.rest_mV + 0.35 * scale.amplitude_mV);
    double every_ms = ReentrySettings::usual_every_ms;
    for (const double shorter_ms : {2.0, 1.0, 0.5, 0.2}) {
        if (every_ms > 0.75 * width_ms && shorter_ms >= step_ms) every_ms = shorter_ms;
    }
    scale.every_ms = settings.every_ms.value_or(every_ms);
    scale.delay_ms = settings.delay_ms.value_or(2 * every_ms);
    return scale;
}

VoltageRecord::VoltageRecord(const Geometry& geometry, const Scale& scale, double from_ms)
    : geometry_(geometry),
      scale_(scale),
      first_(static_cast<std::int64_t>(std::ceil(in_steps(from_ms, scale.every_ms)))),
      used_(geometry.select(1.0)) {}

int VoltageRecord::delay() const {
    return std::max(1, static_cast<int>(std::lround(std::min(scale_.delay_ms / scale_.every_ms, 1e9))));
}

VoltageRecord::Level VoltageRecord::level_of(double voltage_mV) const {
    const double above = (voltage_mV - scale_.threshold_mV) * (127 / scale_.amplitude_mV);
    return static_cast<Level>(static_cast<int>(std::clamp(above, -127.0, 127.0) + 128) - 128);
}

void VoltageRecord::for_each_series(
    const std::function<void(IndexRange, std::span<const Level>)>& visit) const {
    const std::int64_t length = samples();
    parallel_ranges(slots(), std::clamp<std::int64_t>((1 << 17) / length, 16, 256),
                    [&](std::int64_t begin, std::int64_t end) {
                        std::vector<Level> series((end - begin) * length);
                        for (int sample = 0; sample < length; ++sample) {
                            Level* const into = &series[sample];
                            const Level* const from = &samples_[sample][begin];
                            for (std::int64_t at = 0, count = end - begin, step = length; at < count; ++at)
                                into[at * step] = from[at];
                        }
                        visit({static_cast<Slot>(begin), static_cast<Slot>(end)}, series);
                    });
}

void VoltageRecord::add(std::span<const float> voltage_mV) {
    std::vector<Level>& levels = samples_.emplace_back(slots(), no_cell);
    parallel_ranges(std::ssize(used_), 1 << 17, [&](std::int64_t begin, std::int64_t end) {
        for (const Slot slot : std::span(used_).subspan(begin, end - begin)) {
            if (!std::isnan(voltage_mV[slot])) levels[slot] = level_of(voltage_mV[slot]);
        }
    });
    rises_.follow(samples_);
}

std::vector<double> VoltageRecord::signature() const {
    return {scale_.every_ms, scale_.threshold_mV, static_cast<double>(used_.size())};
}

std::string VoltageRecord::name_of(int sample) const { return fmt::format("reentry/{}", first_ + sample); }

std::string VoltageRecord::packed(int sample) const {
    std::string bytes(used_.size(), 0);
    std::ranges::transform(used_, bytes.begin(), [&](Slot slot) { return samples_[sample][slot]; });
    return bytes;
}

void VoltageRecord::add_packed(std::string_view bytes, std::span<const double> signature,
                               double amplitude_mV) {
    if (bytes.size() != used_.size() || signature.size() != 3 || signature[0] != every_ms() ||
        !std::isfinite(signature[1] + amplitude_mV))
        return;
    std::array<Level, 256> own_levels = {no_cell};
    for (int level = -127; level <= 127; ++level)
        own_levels[level + 128] = level_of(signature[1] + (level + 0.5) * amplitude_mV / 127);
    std::vector<Level>& levels = samples_.emplace_back(slots(), no_cell);
    for (std::size_t at = 0; at < used_.size(); ++at)
        levels[used_[at]] = own_levels[static_cast<Level>(bytes[at]) + 128];
    rises_.follow(samples_);
}

}  // namespace tecido
