#include "studies/fit/ecg_synthesis.hpp"

#include <algorithm>

namespace tecido {

namespace {

constexpr double apd_step_ms = 8;
// In samples.
constexpr int foot_phases = 4;
constexpr int earliest_activation = 150;

/// A place between two bins.
std::pair<int, float> split_between_bins(float place, int bins) {
    place = std::clamp(place, 0.0F, static_cast<float>(bins) - 1.001F);
    const auto below = static_cast<int>(place);
    return {below, place - static_cast<float>(below)};
}

}  // namespace

EcgSynthesis::EcgSynthesis(std::span<const TravellingBeat> beats, int samples) {
    // About the time that a front takes to cross a node of a coarse grid.
    constexpr float spread_ms = 4;
    const auto [shortest, longest] = std::ranges::minmax_element(beats, {}, &TravellingBeat::apd90_ms);
    shortest_ms_ = 0.4 * shortest->apd90_ms;
    voltages_mV_.resize(foot_phases + earliest_activation + samples,
                        static_cast<int>((1.6 * longest->apd90_ms - shortest_ms_) / apd_step_ms) + 3);
    for (int column = 0; column < voltages_mV_.cols(); ++column) {
        const double apd90_ms = shortest_ms_ + apd_step_ms * column;
        const TravellingBeat& beat = *std::ranges::min_element(
            beats, {}, [&](const TravellingBeat& each) { return std::abs(each.apd90_ms - apd90_ms); });
        for (int phase = 0; phase < voltages_mV_.rows(); ++phase)
            voltages_mV_(phase, column) =
                kernel::beat_voltage(beat.shape, static_cast<float>(1 / beat.stretch_to(apd90_ms)),
                                     static_cast<float>(SampleTimes::step_ms * (phase - foot_phases)),
                                     spread_ms) -
                beat.shape.voltages_mV[0];
    }
}

Eigen::MatrixXd EcgSynthesis::ecg_mV(const Eigen::MatrixXf& weights, std::span<const float> activation_ms,
                                     std::span<const float> apd90s_ms, const SampleTimes& times) const {
    const auto leads = static_cast<int>(weights.rows());
    const int bins = earliest_activation + times.count + foot_phases + 1;
    const auto shapes = static_cast<int>(voltages_mV_.cols());
    Eigen::MatrixXf sums =
        Eigen::MatrixXf::Zero(leads, Eigen::Index{bins} * (apd90s_ms.empty() ? 1 : shapes));
    const auto first = static_cast<float>(earliest_activation - times.first_ms / SampleTimes::step_ms);
    for (std::size_t node = 0; node < activation_ms.size(); ++node) {
        const auto [bin, later] =
            split_between_bins(first + activation_ms[node] * float{1 / SampleTimes::step_ms}, bins);
        const float* own = weights.data() + node * leads;
        const auto add = [&, &bin = bin, &later = later](int shape, float share) {
            float* to = &sums(0, shape * bins + bin);
            const float of_later = share * later;
#pragma omp simd
            for (int lead = 0; lead < leads; ++lead) {
                to[lead] += (share - of_later) * own[lead];
                to[leads + lead] += of_later * own[lead];
            }
        };
        if (apd90s_ms.empty()) {
            add(0, 1);
            continue;
        }
        const auto [shape, longer] =
            split_between_bins(static_cast<float>((apd90s_ms[node] - shortest_ms_) / apd_step_ms), shapes);
        add(shape, 1 - longer);
        add(shape + 1, longer);
    }
    Eigen::MatrixXf ecg = Eigen::MatrixXf::Zero(times.count, leads);
    for (int column = 0; column < sums.cols(); ++column) {
        const int at_rest = column % bins - earliest_activation - foot_phases;  // the last such sample
        const int from = std::max(0, at_rest);
        if (from >= times.count || sums.col(column).isZero(0)) continue;
        const auto voltage_mV = voltages_mV_.col(apd90s_ms.empty() ? shapes / 2 : column / bins)
                                    .segment(from - at_rest, times.count - from);
        for (int lead = 0; lead < leads; ++lead)
            ecg.col(lead).tail(times.count - from) += sums(lead, column) * voltage_mV;
    }
    return ecg.cast<double>();
}

}  // namespace tecido
