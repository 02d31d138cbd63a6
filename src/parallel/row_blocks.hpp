#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "base/index_range.hpp"
#include "parallel/team.hpp"

namespace tecido {

/// Some consecutive rows of a sparse matrix, on the host.
template <class Entry>
struct RowBlock {
    IndexRange rows;
    std::vector<std::int64_t> first = {0};  ///< of each of them in `entries`, and the end
    std::vector<Entry> entries;
};

/// Collective. The rows `wanted`, from the blocks of all members, which together have each row once.
template <class Entry>
RowBlock<Entry> fetch_rows(Team& team, IndexRange own, std::span<const std::int64_t> first,
                           std::span<const Entry> entries, IndexRange wanted) {
    const auto all = team.all_gather(std::array{own, wanted});
    RowBlock<Entry> block{wanted, std::vector<std::int64_t>(wanted.size() + std::size_t{1})};
    // `sent` and `received` give the items of some rows, here and in the block.
    const auto trade = [&](const auto& sent, const auto& received) {
        for (int fellow = 0; fellow < team.size(); ++fellow) {
            const IndexRange in = wanted.within(all[fellow][0]);
            const IndexRange out = own.within(all[fellow][1]);
            if (fellow == team.rank() && !in.empty()) std::ranges::copy(sent(in), received(in).begin());
            if (fellow != team.rank() && !in.empty())
                team.post_receive(fellow, std::as_writable_bytes(received(in)));
            if (fellow != team.rank() && !out.empty()) team.post_send(fellow, std::as_bytes(sent(out)));
        }
        team.wait();
    };
    std::vector<std::int64_t> lengths(first.size());
    std::adjacent_difference(first.begin(), first.end(), lengths.begin());
    trade(
        [&](IndexRange rows) { return std::span(lengths).subspan(1 + rows.begin - own.begin, rows.size()); },
        [&](IndexRange rows) {
            return std::span(block.first).subspan(1 + rows.begin - wanted.begin, rows.size());
        });
    std::partial_sum(block.first.begin(), block.first.end(), block.first.begin());
    block.entries.resize(block.first.back());
    const auto items_of = [](auto items, const auto& starts, int begin, int end) {
        return items.subspan(starts[begin] - starts[0], starts[end] - starts[begin]);
    };
    trade(
        [&](IndexRange rows) {
            return items_of(entries, first, rows.begin - own.begin, rows.end - own.begin);
        },
        [&](IndexRange rows) {
            return items_of(std::span(block.entries), block.first, rows.begin - wanted.begin,
                            rows.end - wanted.begin);
        });
    return block;
}

}  // namespace tecido
