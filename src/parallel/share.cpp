#include "parallel/share.hpp"

namespace tecido {

Share::Share(const Part& part, Precision precision, IndexRange own, IndexRange reach)
    : part_(part),
      precision_(precision),
      lanes_(part.device.shape(precision).lanes),
      own_(own),
      reach_(own.around(reach)),
      halo_(std::make_shared<Halo>(part, own, reach_)) {
    if (reach_.empty()) reach_ = own;
}

ScalarArray Share::array_of(const Slab<double>& values) const {
    ScalarArray result = array();
    result.write(own_.begin, values.within(own_));
    return result;
}

Launch Share::summing_launch(int cost) const {
    Launch result = launch(cost);
    if (team().size() > 1)
        result.combine = [&fellows = team()](std::span<double> totals) {
            fellows.reduce_each(totals, std::plus());
        };
    return result;
}

void Share::exchange(std::span<const HaloRows> rows) const {
    halo_->begin(rows, Transfers::Queue::main);
    halo_->end(rows, Transfers::Queue::main);
}

void Share::copy(void* to, const void* from) const {
    const auto bytes = static_cast<std::int64_t>(scalar_bytes(precision_));
    device().transfers().copy(Transfers::Queue::main,
                              {static_cast<std::byte*>(to) + own_.begin * bytes,
                               static_cast<const std::byte*>(from) + own_.begin * bytes,
                               static_cast<std::size_t>(own_.size() * bytes)});
    exchange(to);
}

void Share::produce(std::span<const HaloRows> rows, const std::function<void(IndexRange)>& compute) const {
    const IndexRange interior = halo_->interior();
    if (halo_->method() != HaloExchange::overlapped || halo_->is_empty() || interior.empty()) {
        compute(own_);
        exchange(rows);
        return;
    }
    for (const IndexRange edge : {IndexRange{own_.begin, interior.begin}, {interior.end, own_.end}}) {
        if (!edge.empty()) compute(edge);
    }
    halo_->begin(rows, Transfers::Queue::side);
    compute(interior);
    halo_->end(rows, Transfers::Queue::side);
}

double Share::value_at(const ScalarArray& array, Slot slot, std::size_t first) const {
    return team().reduce(own_.contains(slot) ? array.read(first + slot, 1)[0] : 0, std::plus());
}

PartsSummary summarise_parts(const Share& share) {
    std::array<std::int64_t, 2> most = {share.own().size(),
                                        static_cast<std::int64_t>(share.halo().slots_sent())};
    share.team().reduce_each(std::span<std::int64_t>(most), std::ranges::max);
    return {share.team().size(), share.halo().method(), most[0], most[1]};
}

}  // namespace tecido
