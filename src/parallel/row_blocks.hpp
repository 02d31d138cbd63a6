#pragma once

#include <array>
#include <cstdint>

#include "base/index_range.hpp"
#include "parallel/team.hpp"

namespace tecido {

/// Some consecutive rows of a sparse matrix, on the host.
template <class Entry>
struct RowBlock {
    IndexRange rows;
    std::vector<std::int64_t> first;  ///< of each of them, and the end; `entries` start at the first of these
    std::vector<Entry> entries;

    [[nodiscard]] std::span<const Entry> operator[](int row) const {
        if (!rows.contains(row)) return {};
        const std::int64_t* place = &first[row - rows.begin];
        return std::span(entries).subspan(place[0] - first[0], place[1] - place[0]);
    }
};

/// Collective. Each member offers the rows `held`, and gets from each, in their order, what that has of
/// `wanted`.
template <class Entry>
std::vector<RowBlock<Entry>> trade_rows(Team& team, IndexRange held, std::span<const std::int64_t> first,
                                        std::span<const Entry> entries, IndexRange wanted) {
    const auto all = team.all_gather(std::array{held, wanted});
    std::vector<RowBlock<Entry>> blocks(team.size());
    const auto trade = [&](const auto& items_to_send, const auto& room_in) {
        for (int fellow = 0; fellow < team.size(); ++fellow) {
            RowBlock<Entry>& block = blocks[fellow];
            block.rows = wanted.within(all[fellow][0]);
            const IndexRange out = held.within(all[fellow][1]);
            if (fellow == team.rank() && !out.empty())
                std::ranges::copy(items_to_send(out), room_in(block).begin());
            if (fellow != team.rank() && !block.rows.empty())
                team.post_receive(fellow, std::as_writable_bytes(room_in(block)));
            if (fellow != team.rank() && !out.empty())
                team.post_send(fellow, std::as_bytes(items_to_send(out)));
        }
        team.wait();
    };
    const auto places_of = [&](IndexRange rows) {
        return first.subspan(rows.begin - held.begin, rows.size() + 1);
    };
    trade(places_of, [](RowBlock<Entry>& block) {
        block.first.resize(block.rows.size() + 1);
        return std::span(block.first);
    });
    trade(
        [&](IndexRange rows) {
            return entries.subspan(places_of(rows).front() - first[0],
                                   places_of(rows).back() - places_of(rows).front());
        },
        [](RowBlock<Entry>& block) {
            block.entries.resize(block.first.back() - block.first.front());
            return std::span(block.entries);
        });
    return blocks;
}

}  // namespace tecido
