#include "physics/cardiac/purkinje/purkinje_system.hpp"

namespace tecido {

namespace {

// The trees' arrays are not by the muscle's nodes, so a checkpoint holds them as plain numbers.

const std::string tree_prefix = "purkinje/";
const std::string tree_shape_name = tree_prefix + "shape";

/// What tells one lattice from another.
std::vector<double> shape_of(const PurkinjePlan& plan) {
    const Mesh& lines = plan.lattice->mesh();
    return {1.0 * lines.nodes(), std::accumulate(lines.corners.begin(), lines.corners.end(), 0.0),
            plan.fibres.step_ms};
}

class TreeSink final : public StateSink {
public:
    TreeSink(StateSink& whole, std::size_t cells) : whole_(whole), cells_(cells) {}

    void put(const std::string& name, int /*first_slot*/, std::span<const double> values,
             Precision /*precision*/) override {
        put_numbers(name, values.first(cells_));
    }
    void put_numbers(const std::string& name, std::span<const double> numbers) override {
        whole_.put_numbers(tree_prefix + name, numbers);
    }
    void put_text(const std::string& name, const std::string& text) override {
        whole_.put_text(tree_prefix + name, text);
    }

private:
    StateSink& whole_;
    std::size_t cells_;
};

class TreeSource final : public StateSource {
public:
    explicit TreeSource(const StateSource& whole) : whole_(whole) {}

    bool take(const std::string& name, int first_slot, std::span<double> values) const override {
        const std::vector<double> all = numbers(name);
        for (std::size_t at = 0; at < values.size() && first_slot + at < all.size(); ++at)
            values[at] = all[first_slot + at];
        return !all.empty();
    }
    [[nodiscard]] std::vector<double> numbers(const std::string& name) const override {
        return whole_.numbers(tree_prefix + name);
    }
    [[nodiscard]] std::string text(const std::string& name) const override {
        return whole_.text(tree_prefix + name);
    }
    [[noreturn]] void refuse(const std::string& cause) const override {
        whole_.refuse(cause);
        __builtin_unreachable();
    }

private:
    const StateSource& whole_;
};

CardiacTissue start_fibres(Device& device, const PurkinjePlan& plan, const CardiacKernels& kernels,
                           const StateSource* saved) {
    if (saved == nullptr) return {{device}, plan.fibres, *plan.nodes, kernels};
    if (saved->numbers(tree_shape_name) != shape_of(plan))
        saved->refuse(
            "its Purkinje trees have other cells, as when a tree is added or has another shape or velocity");
    const TreeSource own(*saved);
    return {{device}, plan.fibres, *plan.nodes, kernels, &own};
}

Crossing find_crossing(const JunctionSettings& settings, const JunctionPatch& patch,
                       std::span<const double> muscle_ms, double end_ms, double inner_ms) {
    // Within this, a junction and a wave that passes it cannot be told apart.
    constexpr double leeway_ms = 1.5;
    constexpr double longest_delay_ms = 40;
    const auto [slot, travel_ms] = patch.nodes[0];
    const double lag_ms = muscle_ms[slot] - end_ms;
    const bool leads_tree = !(inner_ms < end_ms);
    if (!settings.resistance_kohm) {
        if (std::abs(lag_ms - travel_ms - settings.anterograde_ms) < leeway_ms && lag_ms > 0)
            return Crossing::anterograde;
        return leads_tree && std::abs(lag_ms + settings.retrograde_ms) < leeway_ms ? Crossing::retrograde
                                                                                   : Crossing::none;
    }
    if (!(std::abs(lag_ms) < longest_delay_ms)) return Crossing::none;
    if (leads_tree) return Crossing::retrograde;
    if (lag_ms < 0) return Crossing::none;
    double first_ms = HUGE_VAL;
    for (const JunctionPatch::Node& node : patch.nodes) first_ms = std::fmin(first_ms, muscle_ms[node.slot]);
    return std::ranges::none_of(patch.around, [&](Slot other) { return muscle_ms[other] < first_ms; })
               ? Crossing::anterograde
               : Crossing::none;
}

}  // namespace

PurkinjeKernels::PurkinjeKernels(Device& device, const PurkinjePlan& plan)
    : side(device.open_side_queue()),
      fibres({*side}, plan.fibres),
      of_fibres(load_kernels(*side, plan.fibres.precision(), JunctionKernels())),
      of_muscle(load_kernels(device, plan.fibres.precision(), JunctionKernels())) {}

PurkinjeSystem::Receiver::Receiver(CardiacTissue& tissue, const JunctionSide& side) : tissue_(tissue) {
    std::vector<Slot> slots;
    std::vector<kernel::Index> first_link = {0};
    std::vector<kernel::JunctionLink> links;
    for (const auto& [slot, own] : side.links) {
        if (!tissue.share().own().contains(slot)) continue;
        slots.push_back(slot);
        links.insert(links.end(), own.begin(), own.end());
        first_link.push_back(static_cast<kernel::Index>(links.size()));
    }
    Device& device = tissue.share().device();
    slots_ = {device, slots};
    first_link_ = {device, first_link};
    links_ = {device, links};
    arguments_ = {.slots = slots_.data(),
                  .first_link = first_link_.data(),
                  .links = links_.data(),
                  .activations_ms = tissue.beats().latest_activations_ms(),
                  .pulse = side.pulse,
                  .inlet = tissue.open_inlet(slots_),
                  .step_ms = tissue.plan().step_ms};
}

void PurkinjeSystem::Receiver::drive(const JunctionKernels& kernels, const void* voltages_mV,
                                     const double* activations_ms) {
    arguments_.voltages = tissue_.voltage_mV().data();
    arguments_.source_voltages = voltages_mV;
    arguments_.source_activations_ms = activations_ms;
    arguments_.start_ms = tissue_.time_ms();
    kernels.drive.run(arguments_, std::ssize(slots_));
}

PurkinjeSystem::PurkinjeSystem(CardiacTissue& muscle, const PurkinjePlan& plan,
                               const PurkinjeKernels& kernels, const StateSource* saved)
    : muscle_(muscle),
      plan_(plan),
      kernels_(kernels),
      fibres_(start_fibres(*kernels.side, plan, kernels.fibres, saved)),
      are_sensed_(muscle.share().device().transfers().make_mark()),
      have_stepped_(kernels.side->transfers().make_mark()),
      into_muscle_(muscle, plan.into_muscle),
      into_fibres_(fibres_, sense(plan.into_fibres)) {}

JunctionSide PurkinjeSystem::sense(JunctionSide side) {
    std::vector<Slot> slots;
    for (auto& entry : side.links) {
        for (kernel::JunctionLink& link : entry.second) {
            if (link.source >= 0)
                slots.push_back(std::exchange(link.source, static_cast<Slot>(slots.size())));
        }
    }
    Device& device = muscle_.share().device();
    sensed_ = {{device, slots}, {device, muscle_.share().precision(), slots.size()}, {device, slots.size()}};
    return side;
}

void PurkinjeSystem::renew_sensed() {
    auto& [slots, voltages_mV, activations_ms] = sensed_;
    const Share& share = muscle_.share();
    kernels_.of_muscle.sense.run(
        {slots.data(), muscle_.voltage_mV().data(), muscle_.beats().latest_activations_ms(),
         share.own().begin, share.own().end, voltages_mV.data(), activations_ms.data()},
        std::ssize(slots));
    if (share.team().size() == 1) return;
    std::vector<double> values = voltages_mV.read_all();
    std::ranges::copy(activations_ms.read(), std::back_inserter(values));
    share.team().reduce_each(std::span(values), std::plus());
    voltages_mV.write(0, std::span(values).first(slots.size()));
    activations_ms.write(0, std::span(values).last(slots.size()));
}

void PurkinjeSystem::step() {
    constexpr Transfers::Queue kernels = Transfers::Queue::main;
    Transfers& of_muscle = muscle_.share().device().transfers();
    Transfers& of_fibres = kernels_.side->transfers();
    of_muscle.await(kernels, have_stepped_.get());
    into_muscle_.drive(kernels_.of_muscle, fibres_.voltage_mV().data(),
                       fibres_.beats().latest_activations_ms());
    // The trees stay within half of their own step of the muscle.
    const double until_ms = muscle_.time_ms() + muscle_.plan().step_ms - 0.499 * plan_.fibres.step_ms;
    if (fibres_.time_ms() >= until_ms) return;
    renew_sensed();
    of_muscle.set(kernels, are_sensed_.get());
    of_fibres.await(kernels, are_sensed_.get());
    while (fibres_.time_ms() < until_ms) {
        into_fibres_.drive(kernels_.of_fibres, sensed_.voltages_mV.data(), sensed_.activations_ms.data());
        fibres_.step();
    }
    of_fibres.set(kernels, have_stepped_.get());
}

void PurkinjeSystem::save(StateSink& sink) const {
    sink.put_numbers(tree_shape_name, shape_of(plan_));
    TreeSink own(sink, plan_.nodes->nodes());
    fibres_.save(own);
}

std::vector<TreeBeat> PurkinjeSystem::mapped_beats(const CardiacCase& settings) const {
    const std::vector<double> muscle_ms =
        muscle_.share().team().gather(muscle_.beats().activation_ms().read_all());
    if (!muscle_.share().team().is_leader()) return {};
    const std::vector<double> times_ms = fibres_.beats().activation_ms().read_all();
    const std::vector<double> durations_ms = fibres_.beats().apd90_ms().read_all();
    std::vector<TreeBeat> beats(plan_.trees.size());
    for (std::size_t tree = 0; tree < beats.size(); ++tree) {
        for (const Slot slot : plan_.slots_of[tree]) {
            beats[tree].activation_ms.push_back(times_ms[slot]);
            beats[tree].apd90_ms.push_back(durations_ms[slot]);
        }
        for (std::size_t junction = 0; junction < plan_.patches[tree].size(); ++junction) {
            const Slot end = plan_.slots_of[tree][plan_.trees[tree].junctions[junction].node];
            double inner_ms = HUGE_VAL;
            for (const Slot other : plan_.nodes->neighbours()[end])
                inner_ms = std::fmin(inner_ms, times_ms[other]);
            beats[tree].crossings.push_back(find_crossing(settings.trees[tree].junction,
                                                          plan_.patches[tree][junction], muscle_ms,
                                                          times_ms[end], inner_ms));
        }
    }
    return beats;
}

}  // namespace tecido
