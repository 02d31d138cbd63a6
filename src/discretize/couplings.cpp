#include "discretize/couplings.hpp"

#include <bit>

#include "base/host.hpp"

namespace tecido {

Couplings::Couplings(const MeshNodes& nodes, const ElementMatrices& elements)
    : nodes_(nodes), values_mS_(nodes.neighbours().entries.size()), masses_uF_(nodes.numbering().owned) {
    // Each row is added up by one thread, in order, so the sums do not depend on the threads.
    const auto shares = static_cast<int>(std::bit_floor(std::min(thread_count(), 4) + 0U));
    const int round_elements = 1024 * std::min(thread_count(), 16);
    std::vector<ElementMatrix> matrices(std::min<std::size_t>(round_elements, nodes.elements().size()));
    std::vector<int> positions;
    for (int first = 0; first < std::ssize(nodes.elements()); first += round_elements) {
        positions.resize(std::min<std::size_t>(round_elements, nodes.elements().size() - first));
        std::iota(positions.begin(), positions.end(), first);
        parallel_ranges(std::ssize(positions), 512, [&](std::int64_t begin, std::int64_t end) {
            elements.compute(std::span(positions).subspan(begin, end - begin),
                             std::span(matrices).subspan(begin));
        });
        parallel_ranges(shares, 1, [&](std::int64_t share, std::int64_t) {
            for (const ElementMatrix& matrix : std::span(matrices).first(positions.size())) {
                for (int corner = 0; corner < matrix.size; ++corner) {
                    const Slot slot = matrix.slots[corner];
                    if ((slot / 64 & (shares - 1)) != share) continue;
                    masses_uF_[slot] += matrix.mass_uF[corner];
                    add_row(matrix, corner, 1);
                }
            }
        });
    }
}

void Couplings::add_row(const ElementMatrix& matrix, int corner, double factor, double* row) const {
    const std::span<const int> neighbours = nodes_.neighbours()[matrix.slots[corner]];
    for (int other = 0; other < matrix.size; ++other) {
        const Slot slot = matrix.slots[other];
        if (slot == matrix.slots[corner]) continue;
        // In a short row, counting is quicker than searching, since it takes no branches.
        const auto position = neighbours.size() < 64
                                  ? std::ranges::count_if(
                                        neighbours, [&](Slot each) { return each < slot; })
                                  : std::ranges::lower_bound(neighbours, slot) - neighbours.begin();
        row[position] += factor * matrix.coupling_mS[corner][other];
    }
}

double Couplings::rate_bound_per_ms(Slot slot, std::span<const double> row) const {
    double bound = 0;
    for (const double coupling : row) bound += coupling + std::abs(coupling);
    return bound > 0 ? bound / masses_uF_[slot] : 0;
}

DiffusionOperator Couplings::to_operator(const std::unordered_map<Slot, SparseRow>& replaced) const {
    const auto fill = [&](Slot slot, SparseRow& entries) {
        if (const auto found = replaced.find(slot); found != replaced.end()) {
            entries = found->second;
            return;
        }
        // Right angles give couplings that are zero but for rounding.
        const std::span<const double> row = row_mS(slot);
        const double negligible = 1e-14 * rate_bound_per_ms(slot, row) * masses_uF_[slot];
        for (std::size_t at = 0; at < row.size(); ++at) {
            if (std::abs(row[at]) > negligible)
                entries.push_back({nodes_.neighbours()[slot][at], row[at] / masses_uF_[slot]});
        }
    };
    DiffusionOperator result{
        pack_rows(static_cast<int>(nodes_.nodes()), nodes_.numbering().segment_width, fill)};
    for (Slot slot = 0; slot < nodes_.nodes(); ++slot)
        result.fastest_rate_per_ms =
            std::max(result.fastest_rate_per_ms, rate_bound_per_ms(slot, row_mS(slot)));
    return result;
}

}  // namespace tecido
