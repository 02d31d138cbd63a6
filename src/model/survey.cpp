#include "model/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/memo.hpp"

namespace tecido {

namespace {

constexpr double tolerance = 3e-3;
constexpr int most_steps = 3000;
constexpr double rest_ms = 2;
constexpr double response_ms = 15;
constexpr double beat_ms = 800;

double voltage_of(const CellSample& sample) { return sample.inputs[CellInputs::voltage]; }

Survey solve_beat(const Function& rates, const CellInputs& layout, const std::vector<double>& inputs) {
    Survey survey;
    const auto record = [&](const CellSample& sample) { survey.samples.push_back(sample); };
    // Ordinary cells; those in the 1952 sign convention; those whose voltage runs from 0 to 1; and
    // last, cells that do not fire, which are surveyed around a pulse all the same.
    constexpr std::array pulses_A_per_F{45.0, 70.0, -30.0, 0.3, 1.0, 45.0};
    for (const double& pulse : pulses_A_per_F) {
        // In a cell whose voltage is in millivolts, mere drift would pass for an answer to the small ones.
        if (std::abs(pulse) <= 1 && std::abs(inputs[CellInputs::voltage]) > 5) continue;
        // A cell that fires as it settles would seem to answer the negative one.
        if (pulse < 0 && inputs[CellInputs::voltage] < -5) continue;
        survey.samples.clear();
        StiffSolver solver(rates, layout, inputs, tolerance);
        if (!solver.advance(rest_ms, 0, record, most_steps)) break;
        const double rest_mV = solver.inputs()[CellInputs::voltage];
        const bool finite = solver.advance(1, pulse, record, most_steps) &&
                            solver.advance(response_ms, 0, record, most_steps);
        const bool fired = finite && std::ranges::any_of(survey.samples, [&](const CellSample& sample) {
                               return (voltage_of(sample) - rest_mV) / pulse > 1.3;
                           });
        if (!fired && &pulse != &pulses_A_per_F.back()) continue;
        survey.stimulus_A_per_F = fired ? pulse : 0;
        if (finite) solver.advance(beat_ms, 0, record, most_steps);
        break;
    }
    return survey;
}

}  // namespace

double Survey::stiffness(int state) const {
    double highest = 0;
    for (const CellSample& sample : samples) highest = std::max(highest, sample.relaxation[state]);
    return highest;
}

double Survey::largest(int state) const {
    double size = 0;
    for (const CellSample& sample : samples) size = std::max(size, std::abs(sample.inputs[state]));
    return size;
}

double Survey::lowest_mV() const {
    return samples.empty() ? 0 : voltage_of(*std::ranges::min_element(samples, {}, voltage_of));
}

double Survey::half_width_ms(double polarity) const {
    const double middle_mV = lowest_mV() + amplitude_mV() / 2;
    double width_ms = 0;
    for (const CellSample& sample : samples) {
        if (polarity * (voltage_of(sample) - middle_mV) > 0) {
            width_ms += sample.duration_ms;
        } else if (width_ms > 0) {
            break;
        }
    }
    return width_ms;
}

double Survey::range(int state) const {
    if (samples.empty()) return 0;
    const auto [lowest, highest] = std::ranges::minmax_element(
        samples, {}, [&](const CellSample& sample) { return sample.inputs[state]; });
    return highest->inputs[state] - lowest->inputs[state];
}

double Survey::upstroke_ms() const {
    double fastest = 0;
    for (const CellSample& sample : samples)
        fastest = std::max(fastest, std::abs(sample.rates[CellInputs::voltage]));
    return fastest > 0 && amplitude_mV() > 0 ? amplitude_mV() / fastest
                                             : std::numeric_limits<double>::infinity();
}

double Survey::mean(const std::function<double(const CellSample&)>& property) const {
    double integral = 0;
    double duration_ms = 0;
    for (const CellSample& sample : samples) {
        integral += property(sample) * sample.duration_ms;
        duration_ms += sample.duration_ms;
    }
    return duration_ms > 0 ? integral / duration_ms : 0;
}

Survey survey_beat(const Function& rates, const CellInputs& layout, const std::vector<double>& inputs) {
    // Each run of a batch asks twice.
    static Memo<Survey> surveys(160);
    return surveys.get(identity_of(rates, inputs), [&] { return solve_beat(rates, layout, inputs); });
}

}  // namespace tecido
