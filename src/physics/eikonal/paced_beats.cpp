#include "base/log.hpp"
#include "physics/eikonal/conduction.hpp"

namespace tecido {

namespace {

/// Each holds two numbers a node on the device.
constexpr std::size_t most_activations = 200;

/// What a wave did at one origin, in times at which its pulse would have to start.
struct Passage {
    double recovered_ms = HUGE_VAL;  ///< from then on a pulse excites some of its nodes again
    double passed_ms = -HUGE_VAL;    ///< from then on a pulse adds nothing to this wave
};

Passage find_passage(const WavePlan& plan, const WavePlan::Origin& origin, const Activation& wave) {
    Passage passage;
    for (std::size_t at = 0; at < origin.nodes.size(); ++at) {
        const int node = origin.nodes[at];
        const double time_ms =
            (origin.tree < 0 ? wave.on_host()[node] : wave.trees[origin.tree].activation_ms[node]) -
            origin.delays_ms[at];
        const Slot muscle = origin.tree < 0 ? node : plan.trees[origin.tree].junctions[0].slot;
        passage = {std::min(passage.recovered_ms, time_ms + plan.refractory_ms(muscle)),
                   std::max(passage.passed_ms, time_ms)};
    }
    return passage;
}

/// A wave that has been solved.
struct KnownWave {
    std::vector<double> starts_ms;
    std::vector<Passage> passages;

    [[nodiscard]] bool serves(std::span<const double> others_ms) const {
        constexpr double rounding_ms = 1e-6;
        for (std::size_t at = 0; at < starts_ms.size(); ++at) {
            const bool is_idle =
                std::min(starts_ms[at], others_ms[at]) > passages[at].passed_ms + rounding_ms;
            if (!is_idle && starts_ms[at] != others_ms[at] &&
                !(std::abs(starts_ms[at] - others_ms[at]) < rounding_ms))
                return false;
        }
        return true;
    }
};

/// `margin` is the share of the refractory period that a beat should wait on top of it.
void warn_of_block(const WavePlan& plan, const Activation& earlier, const Activation& later,
                   double interval_ms, double start_ms, double margin) {
    for (Slot slot = 0; slot < std::ssize(later.on_host()); ++slot) {
        const double last_ms = earlier.on_host()[slot];
        const double own_ms = later.on_host()[slot];
        if (last_ms >= kernel::never ||
            interval_ms + own_ms >= last_ms + (1 + margin) * plan.refractory_ms(slot) - 1e-3 ||
            start_ms + own_ms > plan.settings.end_ms)
            continue;
        return warn(fmt::format(
            "the beat that starts at {:.6g} ms meets tissue that {}, as at {}. An eikonal wave runs on "
            "through it, and cannot show block or re-entry. Use physics = \"monodomain\" for that.",
            start_ms,
            margin > 0 ? "has hardly recovered, and whose cells may not fire" : "is still refractory",
            format_point(plan.geometry.position_mm(slot))));
    }
}

}  // namespace

PacedBeats::PacedBeats(WaveConductor& conductor, double refractory_margin) {
    const WavePlan& plan = conductor.plan();
    std::vector<double> next_ms = plan.first_pulses_ms();
    std::vector<KnownWave> known;
    std::set<std::tuple<std::size_t, std::size_t, std::int64_t>> checked;
    while (!next_ms.empty() && std::ranges::min(next_ms) < plan.settings.end_ms) {
        const double start_ms = std::ranges::min(next_ms);
        WaveStart wave{next_ms};
        for (double& own_ms : wave.origins_ms) own_ms -= start_ms;
        const auto same =
            std::ranges::find_if(known, [&](const KnownWave& each) { return each.serves(wave.origins_ms); });
        const auto index = static_cast<std::size_t>(same - known.begin());
        beats.push_back({start_ms, index});
        if (same == known.end()) {
            if (known.size() == most_activations)
                throw InputError({plan.settings.file, 0, "stimulus"},
                                 "the stimuli give over {} beats that all differ. Give them one period, or "
                                 "give an earlier time.end.",
                                 most_activations);
            activations.push_back(std::move(conductor.conduct({&wave, 1})[0]));
            // Most cases have one beat, and are spared the copy of its times.
            const auto is_spent = [&](const WavePlan::Origin& origin) {
                return origin.pulses.last_start_ms() == start_ms;
            };
            if (beats.size() == 1 && std::ranges::all_of(plan.origins, is_spent)) return;
            KnownWave& own = known.emplace_back(KnownWave{wave.origins_ms});
            for (const WavePlan::Origin& origin : plan.origins)
                own.passages.push_back(find_passage(plan, origin, activations.back()));
        }
        for (std::size_t at = 0; at < next_ms.size(); ++at) {
            const double recovered_ms =
                std::min(known[index].passages[at].recovered_ms, 2 * plan.settings.end_ms);
            next_ms[at] = plan.origins[at]
                              .pulses.first_start_from(std::max(next_ms[at], start_ms + recovered_ms) - 1e-6)
                              .value_or(HUGE_VAL);
        }
        if (beats.size() == 1) continue;
        const Beat& before = beats[beats.size() - 2];
        if (checked.size() < 10 &&
            checked.emplace(before.activation, index, std::llround(start_ms - before.start_ms)).second)
            warn_of_block(plan, activations[before.activation], activations[index],
                          start_ms - before.start_ms, start_ms, refractory_margin);
    }
}

std::vector<TreeBeat> PacedBeats::mapped_trees(const WavePlan& plan) const {
    const CardiacCase& settings = plan.settings;
    std::vector<TreeBeat> mapped;
    for (std::size_t tree = 0; tree < plan.trees.size(); ++tree) {
        const std::vector<PlacedTree::Junction>& junctions = plan.trees[tree].junctions;
        TreeBeat& own = mapped.emplace_back(
            TreeBeat{.activation_ms = std::vector<double>(settings.trees[tree].tree.nodes(), NAN),
                     .crossings = std::vector<Crossing>(junctions.size())});
        const auto take = [&](int node) -> const TreeBeat* {
            for (const auto& [start_ms, activation] : beats) {
                const TreeBeat& beat = activations[activation].trees[tree];
                const double time_ms = start_ms + beat.activation_ms[node];
                if (time_ms < settings.beats.from_ms || time_ms > settings.end_ms) continue;
                own.activation_ms[node] = time_ms;
                return &beat;
            }
            return nullptr;
        };
        for (int node = 0; node < std::ssize(own.activation_ms); ++node) take(node);
        for (std::size_t at = 0; at < junctions.size(); ++at) {
            const TreeBeat* beat = take(junctions[at].node);
            const double muscle_ms =
                own.activation_ms[junctions[at].node] + settings.trees[tree].junction.anterograde_ms;
            if (beat != nullptr &&
                (beat->crossings[at] != Crossing::anterograde || muscle_ms <= settings.end_ms))
                own.crossings[at] = beat->crossings[at];
        }
    }
    return mapped;
}

}  // namespace tecido
