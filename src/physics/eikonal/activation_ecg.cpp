#include "physics/eikonal/activation_ecg.hpp"

#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "physics/cardiac/observers/ecg_intervals.hpp"

namespace tecido {

namespace {

const kernel::BeatShape& commonest_shape(const CellWaves& cells) {
    std::vector<int> counts(cells.beats.size());
    for (const int beat : cells.beat_of) counts[beat] += cells.beats[beat].speed > 0 ? 1 : 0;
    return cells.beats[std::ranges::max_element(counts) - counts.begin()].shape;
}

}  // namespace

ActivationEcg::ActivationEcg(const PreparedEikonal& prepared)
    : settings_(prepared.settings().ecg), shape_(commonest_shape(prepared.plan().cells.value())) {
    for (Slot slot = 0; slot < prepared.geometry().numbering().owned; ++slot) {
        for (const Slab<float>& channel : prepared.ecg_weights()) weights_.push_back(channel[slot]);
    }
}

double ActivationEcg::qrs_ms(std::span<const float> times_ms, double last_ms) const {
    // Samples are a millisecond apart, and reach so far beyond the activation at both ends.
    constexpr int margin = 8;
    const std::size_t channels = settings_.channels.size();
    const int samples = static_cast<int>(last_ms) + 2 * margin;
    std::vector<double> switched(samples * channels);
    for (std::size_t slot = 0; slot < times_ms.size(); ++slot) {
        if (std::isnan(times_ms[slot])) continue;
        const auto before = static_cast<std::size_t>(times_ms[slot]);
        const double share = times_ms[slot] - static_cast<double>(before);
        double* sums = &switched[(before + margin) * channels];
        for (std::size_t channel = 0; channel < channels; ++channel) {
            sums[channel] += (1 - share) * weights_[slot * channels + channel];
            sums[channels + channel] += share * weights_[slot * channels + channel];
        }
    }
    std::vector<double> rises_mV;  // from the phase -margin on
    for (int phase = -margin; phase < samples; ++phase)
        rises_mV.push_back(kernel::beat_voltage(shape_, 1, static_cast<float>(phase), 1) -
                           shape_.voltages_mV[0]);
    std::vector<EcgSignal> leads(settings_.leads.empty() ? channels : settings_.leads.size());
    for (int sample = 0; sample < samples; ++sample) {
        std::vector<double> row(channels);
        for (int source = 0; source < std::min(samples, sample + margin); ++source) {
            for (std::size_t channel = 0; channel < channels; ++channel)
                row[channel] += rises_mV[sample - source + margin] * switched[source * channels + channel];
        }
        add_leads(settings_, row);
        for (auto value = row.end() - std::ssize(leads); EcgSignal& lead : leads) {
            lead.times_ms.push_back(sample);
            lead.values_mV.push_back(*value++);
        }
    }
    std::vector<EcgIntervals> intervals;
    intervals.reserve(leads.size());
    for (const EcgSignal& lead : leads)
        intervals.push_back(measure_intervals(lead, {.activated_ms = margin + last_ms}));
    const std::optional<QrsComplex> whole = whole_qrs(intervals);
    return whole ? whole->end_ms - whole->start_ms : NAN;
}

}  // namespace tecido
