#include "parallel/part.hpp"

#include <bit>
#include <numeric>

namespace tecido {

IndexRange take_slots(const Part& part, const Sites& nodes) {
    const Numbering numbering = nodes.numbering();
    const int parts = part.team.size();
    if (parts == 1) return {0, numbering.owned};
    const int blocks = (numbering.owned - 1) / part_grain + 1;
    if (blocks < parts)
        throw InputError({part.team.shares_memory() ? "--parts" : "mpirun"},
                         "this case is too small for {} parts. Use at most {}.", parts, blocks);
    const auto nodes_in = [&](int block) {
        int count = 0;
        for (Slot slot = block * part_grain; slot < std::min(numbering.owned, (block + 1) * part_grain);
             slot += numbering.segment_width)
            count += std::popcount(nodes.members(slot / numbering.segment_width));
        return count;
    };
    double total = 0;
    for (int block = 0; block < blocks; ++block) total += nodes_in(block);
    std::vector<double> shares = part.team.all_gather(part.weight);
    std::partial_sum(shares.begin(), shares.end(), shares.begin());
    IndexRange own;
    double passed = 0;
    for (int rank = 0, block = 0; rank <= part.team.rank(); ++rank) {
        own.begin = block * part_grain;
        // Each takes one block at least, and leaves one for each that follows.
        do {
            passed += nodes_in(block++);
        } while (
            block + parts - 1 - rank < blocks &&
            (rank == parts - 1 || passed + nodes_in(block) / 2.0 < total * shares[rank] / shares.back()));
        own.end = std::min(numbering.owned, block * part_grain);
    }
    return own;
}

}  // namespace tecido
