#include "physics/cardiac/plan/beat_plan.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

/// V once it has become calm, which may be after a beat of the cell's own. A pacemaker keeps its initial V.
double settled_voltage_mV(const CellPlan& cells, std::span<const double> inputs) {
    const Ode& ode = cells.spec.ode;
    const double amplitude_mV = cells.analysis.survey.amplitude_mV();
    const std::vector<double> start = ode.initial_inputs(inputs.subspan(ode.inputs.parameter(0)));
    StiffSolver solver(cells.analysis.rates, ode.inputs, start, 1e-3);
    double last_mV = start[CellInputs::voltage];
    for (const double quiet_ms : {20, 20, 40, 80, 160, 200, 200, 200}) {
        if (!solver.advance(quiet_ms, 0, {}, 2000)) break;
        const double now_mV = solver.inputs()[CellInputs::voltage];
        if (std::abs(now_mV - last_mV) < 1e-3 * amplitude_mV &&
            std::abs(now_mV - start[CellInputs::voltage]) < 0.45 * amplitude_mV)
            return now_mV;
        last_mV = now_mV;
    }
    return start[CellInputs::voltage];
}

}  // namespace

std::vector<std::string> BeatSettings::measures() const {
    std::vector<std::string> names;
    names.reserve(levels.size());
    for (const int level : levels) names.push_back(fmt::format("apd{}_ms", level));
    for (const auto& [place, variable] : variables) {
        names.push_back(variable + "_amplitude");
        for (const int level : levels) names.push_back(fmt::format("{}_duration{}_ms", variable, level));
    }
    return names;
}

std::vector<MappedBeat> BeatSettings::mapped_beats() const {
    std::vector<MappedBeat> beats = {{kernel::record_mapped}};
    for (int record = kernel::record_chosen; const int number : chosen)
        beats.push_back({record++, fmt::format("beat{}_", number), fmt::format(" of beat {}", number)});
    if (maps_last) beats.push_back({kernel::record_latest, "last_", " of the last beat"});
    return beats;
}

int BeatSettings::apd90_measure() const {
    return static_cast<int>(std::ranges::find(levels, 90) - levels.begin());
}

kernel::BeatRules BeatSettings::rules() const {
    return {.polarity = polarity,
            .lowest_event_mV = threshold_mV ? polarity * *threshold_mV : deepest_rest_mV + foot_mV(),
            .per_amplitude = 1 / amplitude_mV,
            .has_threshold = threshold_mV ? 1 : 0,
            .threshold_mV = threshold_mV ? polarity * *threshold_mV : highest_rest_mV,
            .foot_mV = threshold_mV ? 0 : foot_mV(),
            .least_rise_mV = amplitude_mV / 3,
            .from_ms = from_ms};
}

void describe_beats(std::span<const CellPlan> cells, BeatSettings& beats) {
    std::vector<const Survey*> surveys;
    for (const CellPlan& plan : cells) {
        if (plan.analysis.survey.stimulus_A_per_F != 0) surveys.push_back(&plan.analysis.survey);
    }
    const auto points_down = [](const Survey* survey) { return survey->stimulus_A_per_F < 0; };
    if (!surveys.empty() && std::ranges::all_of(surveys, points_down)) {
        beats.polarity = -1;
    } else {
        std::erase_if(surveys, points_down);
    }
    if (surveys.empty()) return;
    beats.cells_fire = true;
    beats.amplitude_mV = beats.deepest_rest_mV = beats.highest_rest_mV = beats.shortest_beat_ms = HUGE_VAL;
    for (const Survey* survey : surveys) {
        const double amplitude_mV = survey->amplitude_mV();
        const double rest_mV =
            beats.polarity > 0 ? survey->lowest_mV() : -(survey->lowest_mV() + amplitude_mV);
        beats.amplitude_mV = std::min(beats.amplitude_mV, amplitude_mV);
        beats.deepest_rest_mV = std::min(beats.deepest_rest_mV, rest_mV - 0.01 * amplitude_mV);
        beats.highest_rest_mV = std::min(beats.highest_rest_mV, rest_mV + 0.36 * amplitude_mV);
        beats.shortest_beat_ms = std::min(beats.shortest_beat_ms, survey->half_width_ms(beats.polarity));
    }
}

RestingPotential::RestingPotential(const CellPlan& cells)
    : typical_mV_(settled_voltage_mV(cells, cells.kind.inputs)) {
    constexpr int steps = 8;
    for (const int parameter : cells.kind.varying_parameters) {
        const int input = cells.spec.ode.inputs.parameter(parameter);
        Effect effect{input, cells.kind.inputs[input], cells.kind.inputs[input]};
        for (const std::vector<double>& extreme : cells.kind.extreme_inputs) {
            effect.lowest = std::min(effect.lowest, extreme[input]);
            effect.highest = std::max(effect.highest, extreme[input]);
        }
        std::vector<double> inputs = cells.kind.inputs;
        const auto shift_mV = [&](int step) {
            inputs[input] = std::lerp(effect.lowest, effect.highest, 1.0 * step / steps);
            return settled_voltage_mV(cells, inputs) - typical_mV_;
        };
        if (std::abs(shift_mV(steps) - shift_mV(0)) <= 1e-3 * cells.analysis.survey.amplitude_mV()) continue;
        for (int step = 0; step <= steps; ++step) effect.shifts_mV.push_back(shift_mV(step));
        effects_.push_back(std::move(effect));
    }
}

double RestingPotential::of(std::span<const double> inputs) const {
    double rest_mV = typical_mV_;
    for (const auto& [input, lowest, highest, shifts_mV] : effects_) {
        const auto steps = static_cast<double>(shifts_mV.size() - 1);
        const double place = std::clamp((inputs[input] - lowest) / (highest - lowest), 0.0, 1.0) * steps;
        const auto step = static_cast<std::size_t>(std::min(place, steps - 1));
        rest_mV += std::lerp(shifts_mV[step], shifts_mV[step + 1], place - static_cast<double>(step));
    }
    return rest_mV;
}

}  // namespace tecido
