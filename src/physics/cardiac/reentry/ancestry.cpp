#include "physics/cardiac/reentry/ancestry.hpp"

#include <bit>
#include <map>
#include <utility>

#include "base/gather_ranges.hpp"
#include "base/joined_rows.hpp"

namespace tecido {

namespace {

/// The samples by which the upstrokes of unlike neighbours may seem to be out of order.
constexpr int timing_slack = 2;

/// Whether a pulse started or ended while V rose, or just before.
bool follows_switch(const Excitation& each, std::span<const double> switches_ms,
                    const VoltageRecord& record) {
    const auto next = std::ranges::lower_bound(switches_ms, record.time_ms(each.sample - each.foot - 1));
    return next != switches_ms.end() && *next < record.time_ms(each.sample);
}

/// Finds some slots in their list, from little enough memory to stay in the cache.
class SlotPositions {
public:
    SlotPositions(std::span<const Slot> in_order, Slot slots) : words_(slots / 32 + 1) {
        for (auto at = static_cast<int>(in_order.size()); at-- > 0;) {
            Word& word = words_[in_order[at] / 32];
            word = {word.members | 1U << (in_order[at] % 32), at};
        }
    }

    /// -1 for a slot that is not listed.
    int operator[](Slot slot) const {
        const auto [members, first] = words_[slot / 32];
        const std::uint32_t bit = 1U << (slot % 32);
        return (members & bit) == 0 ? -1 : first + std::popcount(members & (bit - 1));
    }

private:
    struct Word {
        std::uint32_t members;
        int first;
    };

    std::vector<Word> words_;
};

/// The excitations of one sample that are stimulated, or those that are not.
struct Batch {
    std::vector<int> numbers;
    std::vector<std::size_t> sources;  ///< where those without a cause are among them
};

/// An excitation with its cause, and the latest ancestor that is in an earlier sample or is a source.
struct Descent {
    int number;
    Slot slot;
    int cause;
    int ancestor;
};

/// A stimulus that fires tissue beside a passing front starts a wave of its own.
struct SampleExcitations {
    Batch stimulated;
    Batch others;
    std::vector<Descent> border;  ///< of the stimulated ones, from which the others may descend
};

/// Finds the causes of the excitations of one sample. A front may cross many nodes between two samples, so
/// the causes spread through them from those that have an earlier one. Each `wave` gets the ancestor.
class CauseFinder {
public:
    CauseFinder(Excitations& excitations, const VoltageRecord& record, const IndexLists& neighbours)
        : all_(excitations), record_(record), neighbours_(neighbours) {}

    /// All that touch each other have one cause. It uses all threads, since a shock may excite millions.
    void trace_stimulated(SampleExcitations& found) const {
        const std::span<const int> numbers = found.stimulated.numbers;
        if (numbers.empty()) return;
        const LargeVector<Slot> slots = slots_of(numbers);
        const SlotPositions positions(slots, neighbours_.size());
        JoinedRows pieces(static_cast<int>(numbers.size()));
        const auto join = [&](std::int64_t begin, std::int64_t end, std::vector<int>& border) {
            for (auto at = static_cast<int>(begin); at < end; ++at) {
                for (const Slot slot : neighbours_[slots[at]]) {
                    const int other = positions[slot];
                    if (other < 0 && (border.empty() || border.back() != at)) border.push_back(at);
                    if (other >= 0 && other < at) pieces.join(at, other);
                }
            }
        };
        const LargeVector<int> border = gather_ranges<int>(std::ssize(numbers), join);
        std::map<int, int> causes;  // the latest, by piece
        for (const int at : border) {
            const int cause = earlier_cause(all_[numbers[at]], slots[at], positions, Span::later_half);
            if (cause < 0) continue;
            int& known = causes.try_emplace(pieces.root_of(at), cause).first->second;
            if (all_[cause].sample > all_[known].sample) known = cause;
        }
        const auto settle = [&](std::int64_t begin, std::int64_t end, std::vector<std::size_t>& sources) {
            for (auto at = static_cast<int>(begin); at < end; ++at) {
                const int root = pieces.root_of(at);
                const auto known = causes.find(root);
                Excitation& own = all_[numbers[at]];
                own.cause = own.wave = known == causes.end() ? numbers[root] : known->second;
                if (own.cause != numbers[at]) continue;
                own.cause = Excitation::no_cause;
                sources.push_back(at);
            }
        };
        std::ranges::copy(gather_ranges<std::size_t>(std::ssize(numbers), settle),
                          std::back_inserter(found.stimulated.sources));
        for (const int at : border)
            found.border.push_back({numbers[at], slots[at], all_[numbers[at]].cause, all_[numbers[at]].wave});
    }

    /// Also reorders them, so that each source is followed by all that it reached.
    void trace_others(SampleExcitations& found) const {
        const std::vector<int> numbers = std::exchange(found.others.numbers, {});
        const auto count = static_cast<int>(numbers.size());
        if (count == 0) return;
        const LargeVector<Slot> slots = slots_of(numbers);
        const SlotPositions positions(slots, neighbours_.size());
        std::vector<bool> is_traced(count);
        std::vector<Descent> traced = std::move(found.border);
        const std::size_t first = traced.size();
        traced.reserve(first + count);
        std::size_t next = 0;
        const auto settle = [&](int at, Slot slot, int cause, int ancestor) {
            if (is_traced[at]) return;
            is_traced[at] = true;
            traced.push_back({numbers[at], slot, cause, ancestor});
        };
        // The nodes of a front lie far apart in memory.
        const auto spread = [&] {
            for (; next < traced.size(); ++next) {
                if (next + 16 < traced.size()) __builtin_prefetch(&neighbours_.first[traced[next + 16].slot]);
                if (next + 8 < traced.size()) __builtin_prefetch(neighbours_[traced[next + 8].slot].data());
                const Descent from = traced[next];
                for (const Slot slot : neighbours_[from.slot]) {
                    const int at = positions[slot];
                    if (at >= 0) settle(at, slot, from.number, from.ancestor);
                }
            }
        };
        int delay = 1;
        for (const auto& [own_delay, at, cause] : find_earlier_causes(numbers, positions)) {
            if (std::exchange(delay, own_delay) != own_delay) spread();
            settle(at, slots[at], cause, cause);
        }
        spread();
        for (const Span span : {Span::later_half, Span::since_last_beat}) {
            for (int at = 0; at < count; ++at) {
                if (is_traced[at]) continue;
                if (const int cause = cause_behind_neck(all_[numbers[at]], positions, span); cause >= 0)
                    settle(at, slots[at], cause, cause);
                spread();
            }
        }
        for (int at = 0; at < count; ++at) {
            if (is_traced[at]) continue;
            found.others.sources.push_back(traced.size() - first);
            settle(at, slots[at], Excitation::no_cause, numbers[at]);
            spread();
        }
        for (std::size_t at = first; at < traced.size(); ++at) {
            if (at + 16 < traced.size()) __builtin_prefetch(&all_[traced[at + 16].number], 1);
            Excitation& each = all_[found.others.numbers.emplace_back(traced[at].number)];
            each.cause = traced[at].cause;
            each.wave = traced[at].ancestor;
        }
    }

private:
    /// Of the time from a node's last beat to an excitation. A cause in the first half is the last resort,
    /// for a wave that waited at the node until it had recovered. The neighbours' part in that beat itself is
    /// none.
    enum class Span : std::uint8_t { later_half, since_last_beat };

    [[nodiscard]] LargeVector<Slot> slots_of(std::span<const int> numbers) const {
        LargeVector<Slot> slots(numbers.size());
        parallel_ranges(std::ssize(numbers), 1 << 14, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t at = begin; at < end; ++at) slots[at] = all_[numbers[at]].slot;
        });
        return slots;
    }

    /// Each with its delay in samples and its position. The freshest go first, since an older one may lie
    /// across a line of block.
    [[nodiscard]] std::vector<std::array<int, 3>> find_earlier_causes(std::span<const int> numbers,
                                                                      const SlotPositions& positions) const {
        std::vector<std::array<int, 3>> seeds;
        for (int at = 0; at < std::ssize(numbers); ++at) {
            if (at + 8 < std::ssize(numbers))
                __builtin_prefetch(neighbours_[all_[numbers[at + 8]].slot].data());
            const Excitation& own = all_[numbers[at]];
            const auto is_outside = [&](Slot slot) { return positions[slot] < 0; };
            if (std::ranges::none_of(neighbours_[own.slot], is_outside)) continue;
            if (const int cause = earlier_cause(own, own.slot, positions, Span::later_half); cause >= 0)
                seeds.push_back({own.sample - all_[cause].sample, at, cause});
        }
        std::ranges::stable_sort(seeds, {}, [](const std::array<int, 3>& seed) { return seed[0]; });
        return seeds;
    }

    /// The nodes of a narrow neck rise in two stages, and may have their steepest after the tissue beyond has
    /// fired. The cause then lies behind them.
    [[nodiscard]] int cause_behind_neck(const Excitation& own, const SlotPositions& simultaneous,
                                        Span span) const {
        constexpr std::size_t longest_neck = 24;
        std::vector<Slot> neck = {own.slot};
        for (std::size_t next = 0; next < std::min(neck.size(), longest_neck); ++next) {
            if (const int cause = earlier_cause(own, neck[next], simultaneous, span); cause >= 0)
                return cause;
            for (const Slot slot : neighbours_[neck[next]]) {
                const std::span<const Excitation> others = all_.at(slot);
                const auto coming = std::ranges::upper_bound(others, own.sample, {}, &Excitation::sample);
                if (coming != others.end() && coming->sample - coming->foot < own.sample - 1 &&
                    std::ranges::count(neck, slot) == 0)
                    neck.push_back(slot);
            }
        }
        return -1;
    }

    /// The sample after which the cause of an excitation must lie.
    [[nodiscard]] int start_of(Span span, const Excitation& own) const {
        int after = span == Span::later_half && record_[0][own.slot] >= 0 ? own.sample / 2 : -1;
        const Excitation* first = all_.at(own.slot).data();
        for (int back = 1; back <= std::min<std::ptrdiff_t>(&own - first, 4); ++back) {
            const Excitation& before = *(&own - back);
            if (!before.is_beat) continue;
            after = std::max(after, span == Span::later_half
                                        ? std::midpoint(before.sample, own.sample)
                                        : before.sample + std::max(timing_slack, before.lasts / 8));
        }
        return std::min(after, own.sample - 2);
    }

    /// The latest excitation beside a slot that was still depolarised, and that lies within a span. Or -1.
    [[nodiscard]] int earlier_cause(const Excitation& own, Slot beside, const SlotPositions& simultaneous,
                                    Span span) const {
        // A node that was barely brought to its threshold may fire after its neighbour has fallen back.
        constexpr int longest_latency = 12;
        const int driven =
            own.sample - (span == Span::later_half ? 0 : std::min<int>(own.foot, longest_latency));
        int after = start_of(span, own);
        int cause = -1;
        for (const Slot slot : neighbours_[beside]) {
            const int number = simultaneous[slot] >= 0 ? -1 : all_.latest(slot, own.sample - 1);
            if (number < 0) continue;
            const Excitation& other = all_[number];
            if (other.sample <= after || other.sample + other.lasts + timing_slack < driven ||
                (own.is_stimulated && !other.is_stimulated))
                continue;
            after = other.sample;
            cause = number;
        }
        return cause;
    }

    Excitations& all_;
    const VoltageRecord& record_;
    const IndexLists& neighbours_;
};

/// Hands the number of each source's wave down the causes, sample by sample.
class WaveNamer {
public:
    WaveNamer(Excitations& excitations, const VoltageRecord& record, const TissueGraph& graph,
              std::span<const StimulusReach> stimuli)
        : all_(excitations), record_(record), graph_(graph) {
        for (const StimulusReach& stimulus : stimuli)
            switches_ms_.insert(switches_ms_.end(), stimulus.switches_ms.begin(), stimulus.switches_ms.end());
        std::ranges::sort(switches_ms_);
    }

    void name(const SampleExcitations& found, int sample) {
        name_batch(found.stimulated, sample);
        name_batch(found.others, sample);
        merge_false_foci(sample);
    }

    std::vector<TracedWave> waves;

private:
    void name_batch(const Batch& found, int sample) {
        const std::span<const int> numbers = found.numbers;
        for (std::size_t index = 0; index < found.sources.size(); ++index) {
            const std::size_t end =
                index + 1 < found.sources.size() ? found.sources[index + 1] : numbers.size();
            all_[numbers[found.sources[index]]].wave =
                start_wave(numbers.first(end).subspan(found.sources[index]));
        }
        // All of young foci, and at least one of each other wave.
        const auto name_some = [&](std::int64_t begin, std::int64_t end, std::vector<int>& notable) {
            for (int last = -1; const int number : numbers.subspan(begin, end - begin)) {
                Excitation& own = all_[number];
                if (own.cause >= 0) own.wave = all_[own.wave].wave;
                if (std::exchange(last, own.wave) != own.wave || is_young_focus(waves[own.wave], sample))
                    notable.push_back(number);
            }
        };
        for (const int number : gather_ranges<int>(std::ssize(numbers), name_some)) {
            TracedWave& wave = waves[all_[number].wave];
            wave.longest_step = std::max(wave.longest_step, sample - std::exchange(wave.last_sample, sample));
            if (is_young_focus(wave, sample)) young_.push_back(number);
        }
    }

    static bool is_young_focus(const TracedWave& wave, int sample) {
        return wave.source == TracedWave::Source::focus && sample <= wave.first_sample + timing_slack;
    }

    /// The source is the first of these, and has reached the others.
    int start_wave(std::span<const int> members) {
        const Excitation& source = all_[members[0]];
        TracedWave wave{TracedWave::Source::stimulus, source.slot, source.sample, source.sample};
        if (!source.is_stimulated) {
            // Tissue at the edge of a stimulus may fire while that beneath it cannot.
            if (std::ranges::any_of(members, [&](int number) { return was_under_way(all_[number]); })) {
                wave.source = TracedWave::Source::before_record;
            } else if (std::ranges::none_of(members,
                                            [&](int number) { return rose_with_pulse(all_[number]); })) {
                wave.source = TracedWave::Source::focus;
                wave.place = leading_node(members);
            }
        }
        waves.push_back(wave);
        return static_cast<int>(waves.size()) - 1;
    }

    /// Whether its rise began with a pulse, or that of a neighbour which fires with it. Tissue that has
    /// barely recovered answers late.
    [[nodiscard]] bool rose_with_pulse(const Excitation& own) const {
        const auto is_paced = [&](Slot slot) {
            const int other = all_.latest(slot, own.sample + timing_slack);
            return other >= 0 && all_[other].sample >= own.sample &&
                   follows_switch(all_[other], switches_ms_, record_);
        };
        return follows_switch(own, switches_ms_, record_) ||
               std::ranges::any_of(graph_.neighbours[own.slot], is_paced);
    }

    /// Whether the record began with this on its way, or with a neighbour excited that still was.
    [[nodiscard]] bool was_under_way(const Excitation& own) const {
        if (own.sample - own.foot <= 0) return true;
        return record_[0][own.slot] < 0 && &own == all_.at(own.slot).data() &&
               std::ranges::any_of(
                   graph_.neighbours[own.slot],
                   [&](Slot slot) {
                       return record_[0][slot] >= 0 && record_[own.sample - 1][slot] >= 0 &&
                              all_.latest(slot, own.sample - 1) < 0;
                   });
    }

    /// The middle one of the nodes that were the most depolarised a sample before they fired.
    [[nodiscard]] Slot leading_node(std::span<const int> numbers) const {
        const std::span<const VoltageRecord::Level> before = record_[all_[numbers[0]].sample - 1];
        std::vector<Slot> slots(numbers.size());
        std::ranges::transform(numbers, slots.begin(), [&](int number) { return all_[number].slot; });
        const Slot top = std::ranges::max(slots, {}, [&](Slot slot) { return before[slot]; });
        std::erase_if(slots, [&](Slot slot) { return before[slot] < before[top]; });
        const auto place_mm = [&](Slot slot) { return graph_.geometry.position_mm(slot); };
        Point middle_mm = {};
        for (const Slot slot : slots)
            add_times(middle_mm, 1 / static_cast<double>(slots.size()), place_mm(slot));
        return std::ranges::min(slots, {}, [&](Slot slot) {
            return std::pair(length_of(difference(place_mm(slot), middle_mm)),
                             graph_.geometry.number_of(slot));
        });
    }

    /// A focus that meets an older wave as soon as it has fired is only the tip of that wave.
    void merge_false_foci(int sample) {
        std::map<int, int> causes;  // by wave
        for (const int number : young_) {
            const int wave = all_[number].wave;
            for (const Slot slot : graph_.neighbours[all_[number].slot]) {
                const int other = all_.latest(slot, sample);
                if (other >= 0 && all_[other].sample >= waves[wave].first_sample && all_[other].wave < wave)
                    causes.try_emplace(wave, other);
            }
        }
        for (const int number : young_) {
            Excitation& own = all_[number];
            if (own.cause < 0 && causes.contains(own.wave)) own.cause = causes.at(own.wave);
            while (causes.contains(own.wave)) own.wave = all_[causes.at(own.wave)].wave;
            waves[own.wave].last_sample = std::max(waves[own.wave].last_sample, own.sample);
        }
        std::erase_if(young_,
                      [&](int number) { return !is_young_focus(waves[all_[number].wave], sample + 1); });
    }

    Excitations& all_;
    const VoltageRecord& record_;
    const TissueGraph& graph_;
    std::vector<double> switches_ms_;
    std::vector<int> young_;
};

/// Their numbers, in order.
std::vector<SampleExcitations> list_by_sample(const Excitations& excitations, int samples) {
    const int grain = excitations.size() / thread_count() + 1;
    std::vector<IndexLists> parts((excitations.size() + grain - 1) / grain);
    parallel_ranges(excitations.size(), grain, [&](std::int64_t begin, std::int64_t end) {
        parts[begin / grain] = IndexLists::collect(2 * samples, [&](const auto& put) {
            for (auto number = static_cast<int>(begin); number < end; ++number)
                put(2 * excitations[number].sample + (excitations[number].is_stimulated ? 1 : 0), number);
        });
    });
    std::vector<SampleExcitations> by_sample(samples);
    parallel_ranges(2L * samples, 1, [&](std::int64_t list, std::int64_t) {
        std::vector<int>& numbers =
            (list % 2 == 1 ? by_sample[list / 2].stimulated : by_sample[list / 2].others).numbers;
        for (const IndexLists& part : parts) {
            const std::span<const int> own = part[static_cast<int>(list)];
            numbers.insert(numbers.end(), own.begin(), own.end());
        }
    });
    return by_sample;
}

}  // namespace

void mark_stimulated(Excitations& excitations, const VoltageRecord& record,
                     std::span<const StimulusReach> stimuli) {
    for (const StimulusReach& stimulus : stimuli) {
        const auto mark = [&](Excitation& each) {
            if (follows_switch(each, stimulus.switches_ms, record)) each.is_stimulated = true;
        };
        if (stimulus.slots) {
            const std::span<const Slot> slots = *stimulus.slots;
            parallel_ranges(std::ssize(slots), 1 << 14, [&](std::int64_t begin, std::int64_t end) {
                for (const Slot slot : slots.subspan(begin, end - begin))
                    std::ranges::for_each(excitations.at(slot), mark);
            });
        } else {
            for (int number = 0; number < excitations.size(); ++number) mark(excitations[number]);
        }
    }
}

std::vector<TracedWave> trace_waves(Excitations& excitations, const VoltageRecord& record,
                                    const TissueGraph& graph, std::span<const StimulusReach> stimuli) {
    std::vector<SampleExcitations> by_sample = list_by_sample(excitations, record.samples());
    const CauseFinder finder(excitations, record, graph.neighbours);
    for (SampleExcitations& found : by_sample) finder.trace_stimulated(found);
    // The samples with most to do go first, so that no thread is left with one at the end.
    std::vector<int> order(record.samples());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(),
                      [&](int sample) { return by_sample[sample].others.numbers.size(); });
    parallel_ranges(record.samples(), 1,
                    [&](std::int64_t at, std::int64_t) { finder.trace_others(by_sample[order[at]]); });
    WaveNamer namer(excitations, record, graph, stimuli);
    for (int sample = 0; sample < record.samples(); ++sample) namer.name(by_sample[sample], sample);
    return std::move(namer.waves);
}

}  // namespace tecido
