#include "studies/induction/circuit.hpp"

#include <complex>
#include <numbers>

#include "base/quantile.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

namespace {

/// A phase is stored as two printable letters.
constexpr int phase_letters = 90;
constexpr char first_phase_letter = '#';

float turned(double phase) { return static_cast<float>(phase - std::floor(phase)); }

/// The causes of a late excitation lead back into the circuit, and around it.
std::vector<Slot> follow_one_lap(const Excitations& excitations, int last_sample, int cycle_samples) {
    std::map<int, std::pair<int, int>> by_wave;  // its beats in the last cycle, and the last of them
    for (int number = 0; number < excitations.size(); ++number) {
        const Excitation& own = excitations[number];
        if (!own.is_beat || own.sample <= last_sample - cycle_samples) continue;
        auto& [count, last] = by_wave[own.wave];
        if (count++ == 0 || own.sample > excitations[last].sample) last = number;
    }
    if (by_wave.empty()) return {};
    std::vector<int> chain = {std::ranges::max_element(by_wave, {}, [](const auto& entry) {
                                  return entry.second.first;
                              })->second.second};
    while (excitations[chain.back()].cause >= 0 &&
           excitations[chain.back()].sample > excitations[chain[0]].sample - 5 * cycle_samples / 2)
        chain.push_back(excitations[chain.back()].cause);
    std::vector<Slot> lap;
    for (auto each = chain.rbegin();
         each != chain.rend() &&
         excitations[*each].sample <= excitations[chain.back()].sample + cycle_samples;
         ++each)
        lap.push_back(excitations[*each].slot);
    return lap;
}

/// The cycle that has just ended at the front. Early cycles may still be far from their mean.
std::optional<double> last_cycle_ms(const Substrate& substrate, const VoltageRecord& record,
                                    const Excitations& excitations, double cycle_length_ms) {
    const double front_from = record.samples() - 2 - 0.05 * cycle_length_ms / record.every_ms();
    std::vector<double> cycles_ms;
    for (const Slot slot : substrate.cells) {
        std::array<int, 2> samples = {-1, -1};
        for (const Excitation& own : excitations.at(slot)) {
            if (own.is_beat) samples = {samples[1], own.sample};
        }
        if (samples[0] >= 0 && samples[1] >= front_from)
            cycles_ms.push_back((samples[1] - samples[0]) * record.every_ms());
    }
    return quantile(cycles_ms, 0.5);
}

/// The phases at which the quietest stretch of the cycle begins and ends.
std::pair<double, double> find_diastole(std::span<const float> phases) {
    constexpr int bins = 48;
    std::array<double, bins> counts = {};
    for (const float phase : phases) {
        if (!std::isnan(phase)) ++counts.at(std::min(bins - 1, static_cast<int>(phase * bins)));
    }
    const auto [fewest, most] = std::ranges::minmax_element(counts);
    const auto is_quiet = [&, limit = std::lerp(*fewest, *most, 0.06)](std::int64_t bin) {
        return counts.at((bin + bins) % bins) <= limit;
    };
    std::int64_t first = fewest - counts.begin();
    std::int64_t last = first;
    while (last - first < bins * 7 / 8 && is_quiet(last + 1)) ++last;
    while (last - first < bins * 7 / 8 && is_quiet(first - 1)) --first;
    return {static_cast<double>(first) / bins, static_cast<double>(last + 1) / bins};
}

}  // namespace

ReentryCircuit trace_circuit(const Substrate& substrate, const VoltageRecord& record,
                             const Excitations& excitations, std::span<const float> latest_ms,
                             double cycle_length_ms) {
    ReentryCircuit circuit{cycle_length_ms, std::vector(latest_ms.size(), NAN)};
    const double lap_ms =
        last_cycle_ms(substrate, record, excitations, cycle_length_ms).value_or(cycle_length_ms);
    const double end_ms = record.time_ms(record.samples() - 1);
    for (const Slot slot : substrate.cells) {
        if (const double cycles = (latest_ms[slot] - end_ms) / lap_ms; cycles > -1.15)
            circuit.phases[slot] = turned(cycles);
    }
    const auto [entrance, exit] = find_diastole(circuit.phases);
    for (float& phase : circuit.phases) phase = turned(phase - exit);
    std::vector<Slot> lap = follow_one_lap(excitations, record.samples() - 1,
                                           static_cast<int>(std::lround(lap_ms / record.every_ms())));
    std::erase_if(lap, [&](Slot slot) { return std::isnan(circuit.phases[slot]); });
    std::ranges::rotate(lap,
                        std::ranges::min_element(lap, {}, [&](Slot slot) { return circuit.phases[slot]; }));
    for (const Slot slot : lap) {
        circuit.path_mm.push_back(substrate.geometry().position_mm(slot));
        // The last few nodes may have the first phases again.
        if (const double phase = circuit.phases[slot], systole = 1 - (exit - entrance);
            phase > systole / 2 && phase < systole)
            circuit.entrance = circuit.path_mm.size() - 1;
    }
    if (lap.empty()) circuit.path_mm.push_back(substrate.geometry().position_mm(substrate.cells[0]));
    return circuit;
}

bool ReentryCircuit::is_like(const ReentryCircuit& other) const {
    std::complex<double> sum;
    double count = 0;
    for (std::size_t slot = 0; slot < phases.size(); ++slot) {
        if (std::isnan(phases[slot] + other.phases[slot])) continue;
        sum += std::polar(1.0, 2 * std::numbers::pi * (phases[slot] - other.phases[slot]));
        ++count;
    }
    return std::abs(cycle_length_ms / other.cycle_length_ms - 1) < 0.1 && std::abs(sum) > 0.85 * count;
}

nlohmann::json ReentryCircuit::to_json(const Substrate& substrate) const {
    std::string letters;
    for (const Slot slot : substrate.cells) {
        const int level = std::isnan(phases[slot])
                              ? -phase_letters
                              : static_cast<int>(phases[slot] * phase_letters * phase_letters);
        letters += {static_cast<char>(first_phase_letter + level / phase_letters),
                    static_cast<char>(first_phase_letter + level % phase_letters)};
    }
    return {{"cycle_length_ms", cycle_length_ms},
            {"phases", letters},
            {"path_mm", path_mm},
            {"entrance", entrance}};
}

ReentryCircuit ReentryCircuit::from_json(const nlohmann::json& json, const Substrate& substrate) {
    ReentryCircuit circuit{json.at("cycle_length_ms"),
                           std::vector(substrate.geometry().numbering().owned, NAN), json.at("path_mm"),
                           json.at("entrance")};
    const auto& letters = json.at("phases").get_ref<const std::string&>();
    for (std::size_t at = 0; const Slot slot : substrate.cells) {
        const int level =
            (letters.at(at) - first_phase_letter) * phase_letters + letters.at(at + 1) - first_phase_letter;
        if (level >= 0) circuit.phases[slot] = static_cast<float>(level) / (phase_letters * phase_letters);
        at += 2;
    }
    return circuit;
}

}  // namespace tecido
