#include "physics/cardiac/plan/prepacing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/log.hpp"
#include "base/progress.hpp"
#include "device/disk_cache.hpp"
#include "physics/cells/settling.hpp"

namespace tecido {

namespace {

using Cells = std::vector<std::vector<double>>;

/// Raise it with any change to how cells are paced, and the format of the front's trials too.
constexpr int prepacing_format = 2;
/// A cell that is not steady by the first limit, or by the second with its leaps, never will be. It starts as
/// it was after the first, since its drift only takes it further astray.
constexpr int most_beats = 2000;
constexpr double most_beats_with_leaps = 20000;
/// A steady cell is no further from its limit cycle than this many beats at the tolerated change.
constexpr double beats_from_limit = 10;
/// Of the automatic pulse, for the cells that it does not always excite.
constexpr double stronger_pulse = 1.5;
/// The charge, in amplitudes of the action potential, beyond which a pulse is meant for the load of a tissue
/// and would overwhelm a lone cell.
constexpr double strongest_pulse = 2;

struct PacedCell {
    std::vector<double> inputs;
    int drifting_state = -1;  ///< if it is not steady
    bool is_silent = false;   ///< whether it lacked a whole action potential in either of its last two beats
};

/// Paces one kind of cell. Each is taken when it is first steady, so its result does not depend on the
/// others.
class Pacer {
public:
    Pacer(Device& device, const CellKind& kind, const Survey& survey, const BatchPlan& plan,
          const Prepacing& prepacing)
        : device_(device),
          ode_(kind.ode),
          plan_(plan),
          prepacing_(prepacing),
          kernel_(load_batch_kernel(device, plan.program)) {
        for (int state = 0; state < ode_.inputs.states; ++state) {
            sizes_.push_back(survey.largest(state));
            swings_.push_back(survey.range(state) + 1e-6 * sizes_.back() + 1e-30);
        }
    }

    /// With `gives_up`, a cell is paced no further once it is silent.
    [[nodiscard]] std::vector<PacedCell> pace(const Cells& cells, const Pulse& pulse, bool gives_up) const {
        CellBatch batch(device_, plan_, kernel_, cells);
        std::vector<PacedCell> paced(cells.size());
        std::vector<Settling> settling(cells.size(), Settling(sizes_));
        std::vector<bool> is_done(cells.size());
        const int beats = prepacing_.beats.value_or(most_beats);
        ProgressBar progress(true);
        for (int beat = 0; beat < beats && std::ranges::count(is_done, false) > 0;) {
            const int last = std::min(beats, beat + Settling::stride_beats);
            const std::vector<bool> is_silent = run_beats(batch, pulse, beat, last);
            beat = last;
            const std::vector<std::optional<CellFailure>> failures = batch.failures();
            Cells now = batch.inputs();
            for (std::size_t cell = 0; cell < now.size(); ++cell) {
                if (is_done[cell]) continue;
                const bool is_past_limit = settling[cell].beats() + Settling::stride_beats > most_beats;
                if (failures[cell] && !is_past_limit) refuse(*failures[cell]);
                if (!is_past_limit) paced[cell] = {now[cell], -1, is_silent[cell]};
                is_done[cell] =
                    failures[cell] || (gives_up && paced[cell].is_silent) ||
                    (!prepacing_.beats && settle(settling[cell], now[cell], is_silent[cell], paced[cell]));
            }
            if (!prepacing_.beats) batch.restore(now, batch.time_ms());
            progress.update(1.0 * beat / beats, fmt::format("prepacing, beat {}", beat));
        }
        return paced;
    }

private:
    /// Those after the first `done`, and says of each cell whether it is silent.
    std::vector<bool> run_beats(CellBatch& batch, const Pulse& pulse, int done, int last) const {
        std::vector<bool> is_silent;
        for (int beat = done + 1; beat <= last; ++beat) {
            run_beat(batch, pulse, beat * prepacing_.period_ms);
            if (beat < last - 1) continue;
            const std::vector<Biomarkers> measured = batch.biomarkers();
            is_silent.resize(measured.size());
            for (std::size_t cell = 0; cell < measured.size(); ++cell)
                is_silent[cell] = is_silent[cell] || !measured[cell].apd90_ms;
        }
        return is_silent;
    }

    /// Says whether a cell's pacing is over, and otherwise lets its inputs leap.
    bool settle(Settling& settling, std::vector<double>& inputs, bool is_silent, PacedCell& result) const {
        const std::span states(inputs.data(), sizes_.size());
        settling.observe(states);
        if (settling.distance() < beats_from_limit * prepacing_.tolerance) {
            result = {inputs, -1, is_silent};
            return true;
        }
        result.drifting_state = drifting_state(settling.drift_per_beat());
        const double limit = settling.beats() < most_beats ? most_beats : most_beats_with_leaps;
        settling.leap(states, limit - settling.beats() - Settling::stride_beats);
        return settling.beats() >= most_beats_with_leaps;
    }

    /// Gates drift along with a pool, but far less than they swing in a beat.
    [[nodiscard]] int drifting_state(const std::vector<double>& drift) const {
        int found = 0;
        for (int state = 1; state < std::ssize(drift); ++state) {
            if (std::abs(drift[state]) / swings_[state] > std::abs(drift[found]) / swings_[found])
                found = state;
        }
        return found;
    }

    [[noreturn]] void refuse(const CellFailure& failure) const {
        throw RunError(
            "{} of {} became NaN or infinite at {:.6g} ms of prepacing. Check the parameters and "
            "prepace.current.",
            ode_.state_names[failure.state], ode_.source, failure.time_ms);
    }

    Device& device_;
    const Ode& ode_;
    const BatchPlan& plan_;
    const Prepacing& prepacing_;
    BatchKernel kernel_;
    std::vector<double> sizes_;
    std::vector<double> swings_;  ///< of each state within a beat
};

/// Gives each cell the first pulse that it always answers, or else the last.
std::vector<PacedCell> pace_in_turn(const Pacer& pacer, const Cells& cells, std::span<const Pulse> pulses) {
    std::vector<PacedCell> paced = pacer.pace(cells, pulses[0], pulses.size() > 1);
    Cells silent;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        if (paced[cell].is_silent) silent.push_back(cells[cell]);
    }
    if (silent.empty() || pulses.size() == 1) return paced;
    const std::vector<PacedCell> again = pace_in_turn(pacer, silent, pulses.subspan(1));
    for (auto next = again.begin(); PacedCell& cell : paced) {
        if (cell.is_silent) cell = *next++;
    }
    return paced;
}

std::string to_bytes(const std::vector<PacedCell>& paced) {
    std::vector<double> numbers;
    for (const PacedCell& cell : paced) {
        numbers.insert(numbers.end(), {1.0 * cell.drifting_state, cell.is_silent ? 1.0 : 0.0});
        numbers.insert(numbers.end(), cell.inputs.begin(), cell.inputs.end());
    }
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)};
}

std::vector<PacedCell> from_bytes(const std::string& bytes, int inputs) {
    std::vector<double> numbers(bytes.size() / sizeof(double));
    std::memcpy(numbers.data(), bytes.data(), bytes.size());
    std::vector<PacedCell> paced;
    for (auto next = numbers.begin(); numbers.end() - next >= 2 + inputs; next += 2 + inputs)
        paced.push_back({{next + 2, next + 2 + inputs}, static_cast<int>(next[0]), next[1] != 0});
    return paced;
}

void warn_of_shortfalls(const Ode& ode, const std::vector<PacedCell>& paced) {
    const auto drifts = [](const PacedCell& cell) { return cell.drifting_state >= 0; };
    if (const auto first = std::ranges::find_if(paced, drifts); first != paced.end()) {
        warn(fmt::format(
            "{}: {} of {} prepaced cells are not steady, since {} keeps changing, and start as they "
            "were after {} beats. List any concentration that drifts in model.hold, or set prepace.beats.",
            ode.source, std::ranges::count_if(paced, drifts), paced.size(),
            ode.state_names[first->drifting_state], most_beats));
    }
    if (const auto silent = std::ranges::count_if(paced, &PacedCell::is_silent);
        silent > 0 && !ode.holds_voltage()) {
        warn(fmt::format(
            "{}: {} of {} prepaced cells did not fire and recover in each of their last two beats. Check "
            "prepace.period and prepace.current.",
            ode.source, silent, paced.size()));
    }
}

}  // namespace

std::vector<Pulse> choose_pulses(const Prepacing& prepacing, const Survey& survey) {
    const Pulse usual = firing_pulse(survey, prepacing.duration_ms);
    if (prepacing.current_A_per_F || usual.charge_mV() == 0)
        return {{prepacing.current_A_per_F.value_or(0), prepacing.duration_ms}};
    std::vector<Pulse> pulses = {usual, {stronger_pulse * usual.current_A_per_F, usual.duration_ms}};
    if (const std::optional<Pulse>& own = prepacing.tissue_pulse;
        own && prepacing.duration_ms == Prepacing().duration_ms &&
        own->duration_ms < prepacing.period_ms / 2 &&
        own->charge_mV() < strongest_pulse * survey.amplitude_mV())
        pulses.insert(pulses.begin(), *own);
    return pulses;
}

std::optional<Pulse> first_pulse(std::span<const StimulusSites> stimuli) {
    std::optional<Pulse> first;
    double first_ms = HUGE_VAL;
    for (const StimulusSites& sites : stimuli) {
        const auto [lowest, highest] = std::ranges::minmax(sites.values);
        for (const auto& [pulses, factor] : sites.members) {
            const Pulse pulse{std::max(factor * lowest, factor * highest), pulses.duration_ms};
            if (pulse.charge_mV() <= 0 || pulses.start_ms >= first_ms) continue;
            first = pulse;
            first_ms = pulses.start_ms;
        }
    }
    return first;
}

Cells prepace(Device& device, const CellKind& kind, const CellAnalysis& analysis,
              const CompilerOptions& options, const Prepacing& prepacing, const Cells& cells) {
    const BatchPlan plan(kind, analysis, std::nullopt, options);
    const std::vector<Pulse> pulses = choose_pulses(prepacing, analysis.survey);
    std::string key =
        fmt::format("prepacing {}\n{} {} {} {} {}\n{}\n{}", prepacing_format, device.is_gpu(),
                    prepacing.period_ms, prepacing.beats.value_or(-1), prepacing.tolerance, plan.amplitude_mV,
                    fmt::join(plan.program.uniforms, " "),
                    device.complete_source(batch_kernel_source(plan.program, device.shape(options.precision)),
                                           options.precision));
    for (const Pulse& pulse : pulses)
        key += fmt::format("\n{} for {}", pulse.current_A_per_F, pulse.duration_ms);
    for (const std::vector<double>& cell : cells) key += fmt::format("\n{}", fmt::join(cell, " "));
    const auto pace_all = [&] {
        return to_bytes(pace_in_turn({device, kind, analysis.survey, plan, prepacing}, cells, pulses));
    };
    const std::vector<PacedCell> paced = from_bytes(cached(key, pace_all).content, kind.ode.inputs.count());
    warn_of_shortfalls(kind.ode, paced);
    Cells inputs;
    std::ranges::transform(paced, std::back_inserter(inputs), &PacedCell::inputs);
    return inputs;
}

}  // namespace tecido
