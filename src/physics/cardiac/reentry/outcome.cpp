#include "physics/cardiac/reentry/outcome.hpp"

#include <map>
#include <mutex>
#include <numeric>

#include "base/host.hpp"

namespace tecido {

namespace {

/// Nodes on a line of block rise with the wave on either side. They are fewer than this share of all.
constexpr double least_returning_share = 0.02;
/// The nodes of the smallest circuit.
constexpr int fewest_returning = 3;

/// Counts of beats after the last pulse.
struct WaveTally {
    int beats = 0;
    int second_beats = 0;  ///< at nodes that the same wave had excited before
    int later_beats = 0;   ///< likewise, more than once

    void operator+=(const WaveTally& other) {
        beats += other.beats;
        second_beats += other.second_beats;
        later_beats += other.later_beats;
    }
};

/// How often each value occurs. Cycles are whole samples, so their means have few values.
using Histogram = std::map<float, std::int64_t>;

/// The mean of the middle half. Over many nodes it is far finer than a sample.
std::optional<double> central_mean(const Histogram& counts) {
    std::int64_t total = 0;
    for (const auto& entry : counts) total += entry.second;
    if (total == 0) return std::nullopt;
    const auto central = [&](std::int64_t rank) { return std::clamp(rank, total / 4, total - total / 4); };
    double sum = 0;
    for (std::int64_t below = 0; const auto& [value, count] : counts) {
        sum += value * static_cast<double>(central(below + count) - central(below));
        below += count;
    }
    return sum / static_cast<double>(central(total) - central(0));
}

class WaveJudge {
public:
    WaveJudge(const Excitations& excitations, std::span<const TracedWave> waves, const VoltageRecord& record,
              const IndexLists& neighbours, double last_pulse_ms)
        : all_(excitations), waves_(waves), record_(record), neighbours_(neighbours), tallies_(waves.size()) {
        while (first_sample_ < record.samples() && record.time_ms(first_sample_) <= last_pulse_ms)
            ++first_sample_;
        std::mutex adding;
        parallel_ranges(neighbours.size(), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
            std::vector<WaveTally> own(waves.size());
            int excited = 0;
            for (auto slot = static_cast<Slot>(begin); slot < end; ++slot) {
                excited +=
                    std::ranges::any_of(all_.at(slot), [](const Excitation& each) { return each.is_beat; })
                        ? 1
                        : 0;
                tally(all_.at(slot), own);
            }
            const std::scoped_lock lock(adding);
            excited_nodes_ += excited;
            for (std::size_t wave = 0; wave < own.size(); ++wave) tallies_[wave] += own[wave];
        });
    }

    [[nodiscard]] Verdict verdict() const {
        using enum ReentrySummary::Outcome;
        Verdict found;
        std::vector<bool> reenters(waves_.size());
        std::vector<bool> is_focal(waves_.size());
        std::int64_t focal_beats = 0;
        int widest_beats = 1;
        const double enough = std::max<double>(fewest_returning, least_returning_share * excited_nodes_);
        for (int wave = 0; wave < std::ssize(waves_); ++wave) {
            const WaveTally& own = tallies_[wave];
            reenters[wave] = own.second_beats >= enough || own.later_beats >= fewest_returning;
            if (reenters[wave])
                found.outcome = std::max(found.outcome, travels(wave) ? sustained : transient);
            is_focal[wave] = waves_[wave].source == TracedWave::Source::focus;
            if (!is_focal[wave]) continue;
            focal_beats += own.beats;
            if (own.beats >= widest_beats) found.focus = waves_[wave].place;
            widest_beats = std::max(widest_beats, own.beats);
        }
        if (found.outcome != none) {
            found.cycle_length_ms = cycle_length_ms(reenters);
            if (widest_beats < enough) found.focus.reset();
            return found;
        }
        found.cycle_length_ms = cycle_length_ms(is_focal);
        if (found.cycle_length_ms ||
            static_cast<double>(focal_beats) >= std::min<double>(enough, excited_nodes_))
            found.outcome = found.focus ? focal : none;
        return found.outcome == focal ? found : Verdict{may_yet_return() ? undecided : none};
    }

private:
    void tally(std::span<const Excitation> own, std::span<WaveTally> into) const {
        for (auto each = own.rbegin(); each != own.rend() && each->sample >= first_sample_; ++each) {
            if (!each->is_beat) continue;
            // A pulse also depolarises refractory cells, so the wave may not have passed there.
            int earlier = 0;
            const int born = waves_[each->wave].first_sample;
            for (auto before = each + 1; before != own.rend() && before->sample >= born && earlier < 2;
                 ++before)
                earlier += before->wave == each->wave && before->is_beat && !before->is_stimulated ? 1 : 0;
            WaveTally& counts = into[each->wave];
            ++counts.beats;
            if (earlier > 0) ++(earlier == 1 ? counts.second_beats : counts.later_beats);
        }
    }

    /// The first sample of a wave's front at the end. It may pause for somewhat longer than it has before.
    [[nodiscard]] int front_from(int wave) const {
        return record_.samples() - 2 - waves_[wave].longest_step * 3 / 2;
    }
    [[nodiscard]] bool travels(int wave) const { return waves_[wave].last_sample >= front_from(wave); }

    /// From the later half of each node's cycles, since the first ones still depend on the pacing.
    [[nodiscard]] std::optional<double> cycle_length_ms(const std::vector<bool>& is_chosen) const {
        Histogram means_ms;
        std::mutex adding;
        parallel_ranges(neighbours_.size(), 1 << 12, [&](std::int64_t begin, std::int64_t end) {
            std::vector<double> cycles_ms;
            Histogram some;
            for (auto slot = static_cast<Slot>(begin); slot < end; ++slot) {
                cycles_ms.clear();
                int last = -1;
                for (const Excitation& own : all_.at(slot)) {
                    if (!own.is_beat) continue;
                    const bool counts = is_chosen[own.wave] && !own.is_stimulated;
                    if (counts && last >= 0 && own.sample >= first_sample_)
                        cycles_ms.push_back((own.sample - last) * record_.every_ms());
                    last = counts ? own.sample : -1;
                }
                const auto later = std::span(cycles_ms).subspan(cycles_ms.size() / 2);
                if (!later.empty())
                    ++some[static_cast<float>(std::accumulate(later.begin(), later.end(), 0.0) /
                                              static_cast<double>(later.size()))];
            }
            const std::scoped_lock lock(adding);
            for (const auto& [mean_ms, count] : some) means_ms[mean_ms] += count;
        });
        return central_mean(means_ms);
    }

    [[nodiscard]] int visits(int wave, Slot slot) const {
        return static_cast<int>(std::ranges::count(all_.at(slot), wave, &Excitation::wave));
    }

    /// Whether a node stayed out of a neighbour's excitation.
    [[nodiscard]] bool is_passed_by(Slot slot, const Excitation& beside) const {
        const int number = all_.latest(slot, beside.sample + 2);
        return (number < 0 || all_[number].sample < beside.sample - 2) && visits(beside.wave, slot) == 0;
    }

    /// Whether a wave that still travels has a way open to a place where it was blocked. Without one it can
    /// only run into a wall or into another front.
    [[nodiscard]] bool may_yet_return() const {
        std::map<int, std::array<std::vector<Slot>, 2>> edges;  // by wave: ahead of its front, and elsewhere
        for (int number = 0; number < all_.size(); ++number) {
            const Excitation& own = all_[number];
            if (!travels(own.wave) || tallies_[own.wave].beats == 0) continue;
            const bool is_front = own.sample >= front_from(own.wave);
            if (is_front && visits(own.wave, own.slot) > 1) return true;
            for (const Slot slot : neighbours_[own.slot]) {
                if (is_passed_by(slot, own)) edges[own.wave][is_front ? 0 : 1].push_back(slot);
            }
        }
        std::vector<int> reached_by(neighbours_.size(), -1);
        for (auto& [wave, own] : edges) {
            auto& [ahead, blocked] = own;
            if (blocked.empty()) continue;
            for (const Slot slot : ahead) reached_by[slot] = wave;
            for (std::size_t next = 0; next < ahead.size();) {
                const Slot from = ahead[next++];
                for (const Slot slot : neighbours_[from]) {
                    if (reached_by[slot] == wave || visits(wave, slot) > 0 || meets_front(from, slot))
                        continue;
                    reached_by[slot] = wave;
                    ahead.push_back(slot);
                }
            }
            for (const Slot slot : blocked) {
                if (reached_by[slot] == wave) return true;
            }
        }
        return false;
    }

    /// Whether a step between neighbours goes head-on into a front.
    [[nodiscard]] bool meets_front(Slot from, Slot to) const {
        if (all_.at(to).empty()) return false;
        const Excitation& last = all_.at(to).back();
        return last.sample >= front_from(last.wave) && visits(last.wave, from) == 0;
    }

    const Excitations& all_;
    std::span<const TracedWave> waves_;
    const VoltageRecord& record_;
    const IndexLists& neighbours_;
    std::vector<WaveTally> tallies_;
    int first_sample_ = 0;  ///< after the last pulse began
    int excited_nodes_ = 0;
};

}  // namespace

Verdict judge_waves(const Excitations& excitations, std::span<const TracedWave> waves,
                    const VoltageRecord& record, const IndexLists& neighbours, double last_pulse_ms) {
    return WaveJudge(excitations, waves, record, neighbours, last_pulse_ms).verdict();
}

}  // namespace tecido
