#include "linalg/general/sharing.hpp"

#include <numeric>

#include "linalg/general/kernels/transposition.hpp"
#include "parallel/row_blocks.hpp"

namespace tecido::general {

namespace {

using kernel::Offset;

/// How far the columns of some rows lie from each row, or else from a range.
int find_band(const Toolkit& tools, kernel::BandArguments arguments, IndexRange rows) {
    const DeviceArray inverted(tools.device, std::vector{~0ULL});
    arguments.inverted_band = inverted.data();
    tools.kernels.run("measure_band", arguments, rows, row_cost);
    return static_cast<int>(~inverted.at(0));
}

Share share_with_band(const Part& part, IndexRange own, int rows, int own_band) {
    const int band = part.team.reduce(own_band, std::ranges::max);
    return {part, Precision::full, own,
            IndexRange{own.begin - band, own.end + std::min(band, rows - own.end)}.within({0, rows})};
}

/// Gives the wider entries, and sets the places of their rows.
template <class Entry>
DeviceArray<Entry> widen_entries(const Share& share, const DeviceArray<Offset>& first,
                                 const DeviceArray<Entry>& entries, DeviceArray<Offset>& wide_first) {
    const std::vector<Offset> places = first.read(share.own().begin, share.own().size() + 1);
    const std::vector<Entry> own = entries.read(places.front(), places.back() - places.front());
    std::vector<Offset> whole(first.size());
    std::vector<Entry> wide;
    for (const RowBlock<Entry>& block :
         trade_rows<Entry>(share.team(), share.own(), std::vector<std::int64_t>(places.begin(), places.end()),
                           own, share.reach())) {
        for (int row = block.rows.begin; row < block.rows.end; ++row) whole[row + 1] = std::ssize(block[row]);
        wide.insert(wide.end(), block.entries.begin(), block.entries.end());
    }
    std::partial_sum(whole.begin(), whole.end(), whole.begin());
    wide_first = {share.device(), whole};
    return {share.device(), wide};
}

}  // namespace

Share share_rows(const Toolkit& tools, const Part& part, const DeviceMatrix& matrix) {
    const IndexRange own = matrix.own_rows();
    if (!matrix.part_rows) return {{part.device}, Precision::full, own, own};
    return share_with_band(
        part, own, matrix.rows(),
        find_band(tools, {.first = matrix.first.data(), .columns = matrix.columns.data()}, own));
}

Share share_rows(const Toolkit& tools, const Part& part, const ShortMatrix& matrix,
                 const ShortMatrix& prolongation) {
    const IndexRange own = matrix.own;
    if (part.team.size() == 1) return {part, Precision::full, own, own};
    const int band =
        std::max(find_band(tools, {.first = matrix.first.data(), .entries = matrix.entries.data()}, own),
                 find_band(tools,
                           {.first = prolongation.first.data(),
                            .entries = prolongation.entries.data(),
                            .is_from_range = true,
                            .begin = own.begin,
                            .end = own.end},
                           prolongation.own));
    return share_with_band(part, own, matrix.rows(), band);
}

ShortMatrix widened(const Share& share, const ShortMatrix& matrix) {
    ShortMatrix wide = matrix;
    if (share.team().size() > 1)
        wide.entries = widen_entries(share, matrix.first, matrix.entries, wide.first);
    return wide;
}

DeviceMatrix widened(const Share& share, const DeviceMatrix& matrix) {
    DeviceMatrix wide = matrix;
    if (share.team().size() == 1) return wide;
    wide.columns = widen_entries(share, matrix.first, matrix.columns, wide.first);
    wide.values = widen_entries(share, matrix.first, matrix.values, wide.first);
    return wide;
}

}  // namespace tecido::general
