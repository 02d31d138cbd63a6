#include "physics/cardiac/cardiac_case.hpp"

#include "base/log.hpp"

namespace tecido {

std::optional<ReentrySettings> read_reentry(Setting& table, const CardiacCase& source) {
    TECIDO_KEYS(table, from, every, delay, threshold, band, rotor_life);
    ReentrySettings settings;
    for (const PulseTrain& train : source.pulse_trains())
        settings.last_pulse_ms =
            std::max(settings.last_pulse_ms, train.last_start_anywhere_before(source.end_ms).value_or(0));
    settings.from_ms =
        from.get("last-pulse").text == "last-pulse" ? settings.last_pulse_ms : as_non_negative(*from, "ms");
    const auto is_given = [](const Key& key) { return key.get("auto").text != "auto"; };
    if (is_given(every)) settings.every_ms = as_positive(*every, "ms");
    const double every_ms = settings.every_ms.value_or(ReentrySettings::usual_every_ms);
    if (every_ms < source.step_ms.value_or(0.1))
        throw InputError(every->place,
                         "it is shorter than a step. Give a longer interval, such as \"5 ms\".");
    if (is_given(delay)) settings.delay_ms = as_positive(*delay, "ms");
    if (is_given(threshold)) settings.threshold_mV = as_quantity(*threshold, "mV");
    settings.rotor_life_ms = as_positive(rotor_life.get("100 ms"), "ms");
    if (is_given(band)) {
        const std::span<const Setting> ends = as_list(*band, 2, 2);
        settings.band_Hz = {as_non_negative(ends[0], "Hz"), as_positive(ends[1], "Hz")};
        if (settings.band_Hz[0] >= settings.band_Hz[1] || settings.band_Hz[1] > 500 / every_ms)
            throw InputError(
                band->place,
                "it must rise, and stay within the {:.4g} Hz that reentry.every can show. Change either.",
                500 / every_ms);
    }
    if (settings.from_ms + every_ms <= source.end_ms) return settings;
    warn(fmt::format("{}: it starts as the run ends, or later, so re-entry is not looked for.",
                     from->place.text()));
    return std::nullopt;
}

}  // namespace tecido
