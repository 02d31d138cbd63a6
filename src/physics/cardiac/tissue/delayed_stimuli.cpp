#include "physics/cardiac/tissue/delayed_stimuli.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

DelayedStimuli::DelayedStimuli(const Share& share, Kernel<kernel::ScatterArguments> scatter,
                               Kernel<kernel::DelayedPulseArguments> add,
                               const std::vector<StimulusSites>& stimuli)
    : scatter_(std::move(scatter)), add_(std::move(add)), others_(share, scatter_, stimuli) {
    std::vector<Slot> slots;
    std::vector<double> values;
    for (const StimulusSites& sites : stimuli) {
        if (sites.delays_ms.empty()) continue;
        std::vector<std::pair<double, std::size_t>> order;
        for (std::size_t at = 0; at < sites.slots.size(); ++at) {
            if (share.own().contains(sites.slots[at])) order.emplace_back(sites.delays_ms[at], at);
        }
        std::ranges::sort(order);
        const auto first = static_cast<int>(slots.size());
        for (const auto& [delay_ms, at] : order) {
            delays_ms_.push_back(delay_ms);
            slots.push_back(sites.slots[at]);
            values.push_back(sites.values[sites.values.size() == 1 ? 0 : at]);
        }
        for (const auto& [pulses, factor] : sites.members)
            trains_.push_back({pulses, factor, {first, static_cast<int>(slots.size())}});
    }
    if (slots.empty()) return;
    device_delays_ms_ = {share.device(), delays_ms_};
    slots_ = {share.device(), slots};
    values_ = ScalarArray(share.device(), share.precision(), values);
}

std::vector<DelayedStimuli::Stretch> DelayedStimuli::starting(const Train& train, double from_ms,
                                                              double until_ms) const {
    const PulseTrain& pulses = train.pulses;
    const auto first_from = [&](double delay_ms) {
        const auto all = delays_ms_.begin();
        return static_cast<int>(std::lower_bound(all + train.nodes.begin, all + train.nodes.end, delay_ms) -
                                all);
    };
    const double passed =
        pulses.count > 1 ? (from_ms - pulses.spread_ms - pulses.start_ms) / pulses.period_ms : 0;
    std::vector<Stretch> found;
    for (auto pulse = static_cast<std::int64_t>(std::clamp<double>(passed, 0, pulses.count));
         pulse < pulses.count; ++pulse) {
        const double on_ms = pulses.start_ms + static_cast<double>(pulse) * pulses.period_ms;
        if (on_ms >= until_ms) break;
        const IndexRange nodes{first_from(from_ms - on_ms), first_from(until_ms - on_ms)};
        if (!nodes.empty()) found.push_back({&train, on_ms, nodes});
    }
    return found;
}

void DelayedStimuli::fill(const ScalarArray& array, IndexRange nodes, double value) const {
    scatter_({array.data(), slots_.data() + nodes.begin, nullptr, 0, value}, {.items = nodes.size()});
}

void DelayedStimuli::mark_edges(std::int64_t step, double step_ms, const ScalarArray& array, double value) {
    others_.mark_edges(step, step_ms, array, value);
    const double start_ms = static_cast<double>(step) * step_ms;
    for (const Train& train : trains_) {
        for (const double since_ms : {0.0, train.pulses.duration_ms}) {
            for (const Stretch& each :
                 starting(train, start_ms - step_ms - since_ms, start_ms + step_ms - since_ms))
                fill(array, each.nodes, value);
        }
    }
}

const void* DelayedStimuli::for_step(std::int64_t step, double step_ms) {
    for (const Stretch& each : added_) fill(others_.field(), each.nodes, 0);
    if (!added_.empty()) others_.sum_afresh();
    added_.clear();
    const void* others = others_.for_step(step, step_ms);
    const double start_ms = static_cast<double>(step) * step_ms;
    for (const Train& train : trains_)
        std::ranges::copy(starting(train, start_ms - train.pulses.duration_ms, start_ms + step_ms),
                          std::back_inserter(added_));
    for (const auto& [train, on_ms, nodes] : added_) {
        add_({others_.field().data(), slots_.data() + nodes.begin, device_delays_ms_.data() + nodes.begin,
              values_.data(nodes.begin), train->factor, on_ms - start_ms, train->pulses.duration_ms, step_ms},
             {.items = nodes.size()});
    }
    return added_.empty() ? others : others_.field().data();
}

}  // namespace tecido
