#include "discretize/couplings.hpp"

#include <algorithm>
#include <set>

#include "base/quantile.hpp"

namespace tecido {

namespace {

double own_rate(const Couplings& couplings, const ElementMatrix& matrix) {
    double rate = 0;
    for (int corner = 0; corner < matrix.size; ++corner)
        rate = std::max(rate, couplings.rate_bound_per_ms(matrix.slots[corner], matrix.coupling_mS[corner]));
    return rate;
}

/// Whether it is thin, and not just small. By this measure a regular element is at 8 to 20.
bool is_sliver(const MeshNodes& nodes, const ElementMatrix& matrix) {
    double longest_mm = 0;
    double fastest = 0;
    for (int corner = 0; corner < matrix.size; ++corner) {
        for (int other = 0; other < corner; ++other) {
            longest_mm = std::max(longest_mm, length_of(difference(nodes.position_mm(matrix.slots[corner]),
                                                                   nodes.position_mm(matrix.slots[other]))));
            fastest =
                std::max(fastest, 4 * std::abs(matrix.coupling_mS[corner][other]) / matrix.mass_uF[corner]);
        }
    }
    return fastest * longest_mm * longest_mm > 200;
}

}  // namespace

DiffusionOperator temper_stiff_elements(const Couplings& couplings, const ElementMatrices& elements) {
    const MeshNodes& nodes = couplings.nodes();
    std::vector<double> rates(nodes.nodes());
    for (Slot slot = 0; slot < nodes.nodes(); ++slot)
        rates[slot] = couplings.rate_bound_per_ms(slot, couplings.row_mS(slot));
    const double limit = std::max(8 * quantile(rates, 0.5).value(), quantile(rates, 0.99).value());
    std::set<int> suspects;
    for (Slot slot = 0; slot < nodes.nodes(); ++slot) {
        if (rates[slot] > limit)
            std::ranges::copy(nodes.elements_at(slot), std::inserter(suspects, suspects.end()));
    }
    Couplings tempered = couplings;
    std::set<Slot> touched;
    for (const int position : suspects) {
        ElementMatrix matrix;
        elements.compute({&position, 1}, {&matrix, 1});
        if (!is_sliver(nodes, matrix)) continue;
        const double rate = own_rate(couplings, matrix);
        for (int corner = 0; corner < matrix.size && rate > limit; ++corner) {
            tempered.add_row(matrix, corner, limit / rate - 1);
            touched.insert(matrix.slots[corner]);
        }
    }
    DiffusionOperator result = tempered.to_operator();
    result.softened_nodes = static_cast<int>(touched.size());
    return result;
}

}  // namespace tecido
