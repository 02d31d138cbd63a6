#include "physics/eikonal/eikonal_voltages.hpp"

namespace tecido {

EikonalVoltages::EikonalVoltages(Share share, VoltageKernels kernels, const WavePlan& plan,
                                 std::span<const Slab<float>> ecg_weights)
    : share_(std::move(share)),
      kernels_(std::move(kernels)),
      plan_(plan),
      cells_(plan.cells.value()),
      voltages_mV_(share_.array()) {
    std::vector<kernel::BeatShape> shapes;
    std::ranges::transform(cells_.beats, std::back_inserter(shapes), &TravellingBeat::shape);
    shapes_ = {share_.device(), shapes};
    std::vector<kernel::NodeBeat> nodes(share_.own().size());
    for (Slot slot = 0; slot < std::ssize(nodes); ++slot) nodes[slot] = beat_at(slot);
    nodes_ = {share_.device(), nodes};
    for (const Slab<float>& channel : ecg_weights)
        weights_.emplace_back(share_.array())
            .write(0, std::vector<double>(channel.values.begin(), channel.values.end()));
}

kernel::NodeBeat EikonalVoltages::beat_at(Slot slot) const {
    const int beat = cells_.beat_of[slot];
    return {beat, static_cast<float>(1 / cells_.beats[beat].stretch_to(cells_.apd90s_ms[slot]))};
}

std::span<const PacedBeats::Beat> EikonalVoltages::recent_beats(const PacedBeats& paced, double time_ms) {
    // Only a cable of many wavelengths holds more waves at once.
    constexpr std::ptrdiff_t most_beats = 8;
    const auto end = std::ranges::lower_bound(paced.beats, time_ms, {}, &PacedBeats::Beat::start_ms);
    return {end - std::min(most_beats, end - paced.beats.begin()), end};
}

const ScalarArray& EikonalVoltages::at(const PacedBeats& paced, double time_ms, double width_mm) const {
    kernel::VoltageArguments arguments{.shapes = shapes_.data(),
                                       .nodes = nodes_.data(),
                                       .width_mm = static_cast<float>(width_mm),
                                       .starts_at_rest = 1,
                                       .voltages_mV = voltages_mV_.data()};
    for (const auto& [start_ms, activation] : recent_beats(paced, time_ms)) {
        arguments.times_ms = paced.activations[activation].times_ms.data();
        arguments.slownesses = paced.activations[activation].slownesses.data();
        arguments.since_ms = static_cast<float>(time_ms - start_ms);
        kernels_.lay_beat.run(arguments, share_.own(), 30);
        arguments.starts_at_rest = 0;
    }
    if (arguments.starts_at_rest != 0) kernels_.lay_beat.run(arguments, share_.own(), 4);
    return voltages_mV_;
}

double EikonalVoltages::at(const PacedBeats& paced, double time_ms, Slot slot,
                           std::span<const float> arrivals_ms) const {
    const kernel::NodeBeat node = beat_at(slot);
    const kernel::BeatShape& shape = cells_.beats[node.shape].shape;
    float voltage_mV = shape.voltages_mV[0];
    for (const auto& [start_ms, activation] : recent_beats(paced, time_ms))
        voltage_mV = kernel::with_beat(voltage_mV, shape, node.per_stretch,
                                       static_cast<float>(time_ms - start_ms) - arrivals_ms[activation], 0);
    return voltage_mV;
}

std::vector<double> EikonalVoltages::ecg_mV(const PacedBeats& paced, std::span<const double> times_ms) const {
    if (weights_.empty()) return {};
    const ScalarArray samples(share_.device(), share_.precision(), times_ms.size() * weights_.size());
    for (std::size_t first = 0; const double time_ms : times_ms) {
        // A front is thinner than a coarse grid, whose nodes would switch on in steps.
        const void* voltages_mV = at(paced, time_ms, plan_.geometry.spacing_mm()).data();
        for (std::size_t channel = 0; channel < weights_.size(); channel += kernel::weighed_at_once) {
            kernel::WeighArguments arguments{voltages_mV, voltages_mV, 0,
                                             cells_.beats[0].shape.voltages_mV[0],
                                             samples.data(first + channel)};
            for (std::size_t at = 0; at < kernel::weighed_at_once && channel + at < weights_.size(); ++at)
                arguments.weights[at] = weights_[channel + at].data();
            kernels_.weigh(arguments, share_.launch(16));
        }
        first += weights_.size();
    }
    return samples.read_all();
}

}  // namespace tecido
