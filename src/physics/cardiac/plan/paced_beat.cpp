#include "physics/cardiac/plan/paced_beat.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

/// They are densest on the upstroke, and the end of the pulse is among them.
std::vector<double> list_phases_ms(double period_ms, std::span<const Pulse> pulses) {
    constexpr double shortest_gap_ms = 0.05;
    constexpr double growth = 0.03;
    constexpr double fewest_phases = 300;
    std::vector<double> phases_ms = {0};
    while (phases_ms.back() < period_ms) {
        const double gap_ms = std::max(shortest_gap_ms, growth * phases_ms.back());
        phases_ms.push_back(
            std::min(period_ms, phases_ms.back() + std::min(gap_ms, period_ms / fewest_phases)));
    }
    for (const Pulse& pulse : pulses) phases_ms.push_back(pulse.duration_ms);
    std::ranges::sort(phases_ms);
    phases_ms.erase(std::ranges::unique(phases_ms).begin(), phases_ms.end());
    return phases_ms;
}

}  // namespace

PacedBeat::PacedBeat(Device& device, const CellKind& kind, const CellAnalysis& analysis,
                     const CompilerOptions& options, const Prepacing& prepacing,
                     const std::vector<std::vector<double>>& cells)
    : samples_(cells.size()) {
    const std::vector<Pulse> pulses = choose_pulses(prepacing, analysis.survey);
    phases_ms_ = list_phases_ms(prepacing.period_ms, pulses);
    const int states = kind.ode.inputs.states;
    if (const auto bytes = static_cast<double>(sizeof(double) * states * phases_ms_.size() * cells.size());
        bytes > available_host_bytes() / 2)
        throw InputError(prepacing.activation_ms.value().place(),
                         "the beats of {} distinct cells need {} of memory. Let fewer parameters vary.",
                         cells.size(), format_bytes(bytes));
    const BatchPlan plan(kind, analysis, std::nullopt, options);
    const BatchKernel kernel = load_batch_kernel(device, plan.program);
    // As in prepacing, a cell takes the first pulse that it answers, or else the last.
    std::vector<bool> has_answered(cells.size());
    for (const Pulse& pulse : pulses) {
        if (std::ranges::count(has_answered, false) == 0) break;
        CellBatch batch(device, plan, kernel, cells);
        batch.begin_beat(pulse.charge_mV());
        for (const double phase_ms : phases_ms_) {
            batch.advance_to(phase_ms, phase_ms <= pulse.duration_ms ? pulse.current_A_per_F : 0);
            const std::vector<std::vector<double>> now = batch.inputs();
            for (std::size_t cell = 0; cell < cells.size(); ++cell) {
                if (has_answered[cell]) continue;
                if (phase_ms == 0) samples_[cell].clear();
                samples_[cell].insert(samples_[cell].end(), now[cell].begin(), now[cell].begin() + states);
            }
        }
        const std::vector<Biomarkers> beats = batch.biomarkers();
        for (std::size_t cell = 0; cell < cells.size(); ++cell)
            has_answered[cell] = has_answered[cell] || beats[cell].apd90_ms;
    }
}

void PacedBeat::states_at(std::size_t cell, double activation_ms, std::span<double> states) const {
    const double cycles = -activation_ms / phases_ms_.back();
    const double phase_ms = std::isfinite(cycles) ? (cycles - std::floor(cycles)) * phases_ms_.back() : 0;
    const std::size_t after =
        std::upper_bound(phases_ms_.begin() + 1, phases_ms_.end() - 1, phase_ms) - phases_ms_.begin();
    const double share = (phase_ms - phases_ms_[after - 1]) / (phases_ms_[after] - phases_ms_[after - 1]);
    const double* before = &samples_[cell][(after - 1) * states.size()];
    for (std::size_t at = 0; at < states.size(); ++at)
        states[at] = std::lerp(before[at], before[at + states.size()], share);
}

}  // namespace tecido
