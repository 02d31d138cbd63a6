// Neic et al. (2017): cells and diffusion as in a monodomain, with a pulse at each node when the eikonal wave
// reaches it. Diffusion then shapes repolarisation and the ECG, but need not carry the wave.

#include "case/memory_check.hpp"
#include "physics/eikonal/conduction.hpp"
#include "physics/eikonal/prepared_eikonal.hpp"

namespace tecido {

namespace {

/// A pulse has the charge that fires a cell alone, and is over before the tissue around can drain it.
constexpr double pulse_ms = 0.3;
/// Real cells need this share of their APD90 more before such a pulse is sure to fire them.
constexpr double refractory_margin = 0.15;

/// The eikonal part of a case, solved.
struct TimedWaves {
    EikonalCase settings;  ///< as it was read
    std::vector<Stimulus> pulses;
    std::vector<PlacedTree> trees;
    std::vector<TreeBeat> tree_beats;
    std::string description;
};

/// Turns values by slot into fields of the nodes, which outlive their geometry.
class NodeFields {
public:
    explicit NodeFields(const Geometry& geometry) {
        for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
            if (!geometry.is_used(slot)) continue;
            const auto number = static_cast<std::size_t>(geometry.number_of(slot));
            slots_->resize(std::max(slots_->size(), number + 1));
            (*slots_)[number] = slot;
        }
    }

    [[nodiscard]] Field operator()(std::vector<float> by_slot) const {
        return Field::from_source(
            [slots = slots_, values = std::make_shared<std::vector<float>>(std::move(by_slot))](
                const Site& site) { return (*values)[(*slots)[site.node]]; },
            {});
    }

private:
    std::shared_ptr<std::vector<Slot>> slots_ = std::make_shared<std::vector<Slot>>();
};

/// Beats that are alike and evenly spaced become one train.
std::vector<Stimulus> list_pulses(const WavePlan& plan, const PacedBeats& paced) {
    const NodeFields field_of(plan.geometry);
    const CellWaves& cells = plan.cells.value();
    std::vector<float> currents;
    currents.reserve(cells.beat_of.size());
    for (const int beat : cells.beat_of)
        currents.push_back(static_cast<float>(cells.beats[beat].stimulus_A_per_F / pulse_ms));
    const Field current = field_of(std::move(currents));
    std::vector<Stimulus> stimuli;
    for (std::size_t index = 0; index < paced.activations.size(); ++index) {
        const std::vector<float>& times_ms = paced.activations[index].on_host();
        const double first_ms = std::ranges::min(times_ms);
        if (first_ms >= kernel::never) continue;
        const double last_ms = std::ranges::max(
            times_ms, {}, [](float time_ms) { return time_ms < kernel::never ? time_ms : -1; });
        const Field arrival_ms = field_of(times_ms);
        const Stimulus pattern{.where = arrival_ms.transformed([](Expr time_ms) {
                                   return make(Op::less, time_ms, time_ms.number(0.5 * kernel::never));
                               }),
                               .pulses = {.duration_ms = pulse_ms, .spread_ms = last_ms - first_ms},
                               .current = current,
                               .group = static_cast<int>(index),
                               .delay_ms = arrival_ms.scaled(1, -first_ms)};
        for (const auto& [start_ms, activation] : paced.beats) {
            if (activation != index) continue;
            PulseTrain* train =
                !stimuli.empty() && stimuli.back().group == pattern.group ? &stimuli.back().pulses : nullptr;
            const double interval_ms = train != nullptr ? start_ms + first_ms - train->last_start_ms() : 0;
            if (train != nullptr && train->count == 1) train->period_ms = interval_ms;
            if (train != nullptr && std::abs(interval_ms - train->period_ms) < 1e-6) {
                ++train->count;
            } else {
                stimuli.emplace_back(pattern).pulses.start_ms = start_ms + first_ms;
            }
        }
    }
    return stimuli;
}

std::unique_ptr<TimedWaves> time_waves(EikonalCase source, Device& device) try {
    auto timed = std::make_unique<TimedWaves>(TimedWaves{source});
    source.method.compiler = source.method.options_for(device);
    const Precision precision = source.method.compiler.precision;
    require_memory_for_waves(source, device);
    const std::unique_ptr<Domain> domain = make_domain(source, device.shape(precision));
    const WavePlan plan(source, *domain, device);
    WaveConductor conductor(
        device, load_kernels(device, precision, WaveKernels(source.anatomy.mesh != nullptr)), plan, 1);
    const PacedBeats paced(conductor, refractory_margin);
    timed->pulses = list_pulses(plan, paced);
    timed->trees = plan.trees;
    timed->tree_beats = paced.mapped_trees(plan);
    for (std::size_t tree = 0; tree < plan.trees.size(); ++tree)
        timed->description += describe_tree(source.trees[tree], plan.trees[tree]);
    timed->description += fmt::format(
        "eikonal  the cells fire at the times of {} paced beat{}, so the run cannot show re-entry or block\n",
        paced.beats.size(), paced.beats.size() == 1 ? "" : "s");
    return timed;
} catch (const std::bad_alloc&) {
    refuse_exhaustion();
}

CardiacCase with_timed_pulses(TimedWaves& timed) {
    CardiacCase fired = static_cast<const CardiacCase&>(timed.settings);
    fired.stimuli = std::move(timed.pulses);
    fired.trees.clear();
    return fired;
}

class PreparedReactionEikonal final : public PreparedTissue {
public:
    PreparedReactionEikonal(EikonalCase source, const Part& part)
        : PreparedReactionEikonal(time_waves(std::move(source), part.device), part) {}

    [[nodiscard]] std::string describe() const override {
        return PreparedTissue::describe() + timed_->description;
    }
    [[nodiscard]] Observers observers() const override {
        Observers all = PreparedTissue::observers();
        if (!timed_->trees.empty())
            all.insert(all.begin(), write_trees(timed_->settings, timed_->trees,
                                                [this](Run&) { return timed_->tree_beats; }));
        return all;
    }

private:
    PreparedReactionEikonal(std::unique_ptr<TimedWaves> timed, const Part& part)
        : PreparedTissue(with_timed_pulses(*timed), part), timed_(std::move(timed)) {}

    std::unique_ptr<TimedWaves> timed_;
};

}  // namespace

const Physics reaction_eikonal_physics = {
    .name = "reaction-eikonal",
    .read =
        [](CaseFile file) {
            return to_be_prepared_as<PreparedReactionEikonal>(read_eikonal_case(std::move(file)));
        },
    .has_checkpoints = true};

}  // namespace tecido
