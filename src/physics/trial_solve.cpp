#include "physics/trial_solve.hpp"

#include <numeric>

#include "base/host.hpp"
#include "base/random.hpp"

namespace tecido {

std::optional<int> trial_iterations(const DiffusionOperator& rates, const std::vector<double>& masses,
                                    double step_ms, double tolerance, int most) {
    const auto size = static_cast<Slot>(masses.size());
    const CounterRandom random(1, "trial");
    std::vector<double> residual(size);
    std::vector<double> inverse_diagonal(size);
    for (Slot slot = 0; slot < size; ++slot) {
        residual[slot] = masses[slot] * random.uniform(slot);
        if (masses[slot] > 0)
            inverse_diagonal[slot] = 1 / (masses[slot] * (1 + step_ms * rates.row_sum(slot)));
    }
    std::vector<double> direction(size);
    std::vector<double> product(size);
    double first_norm = 0;
    double last_norm = 1;
    for (int iteration = 1; iteration <= most; ++iteration) {
        double norm = 0;
        for (Slot slot = 0; slot < size; ++slot)
            norm += residual[slot] * residual[slot] * inverse_diagonal[slot];
        if (iteration == 1) first_norm = norm;
        if (norm <= tolerance * tolerance * first_norm) return iteration;
        for (Slot slot = 0; slot < size; ++slot)
            direction[slot] = residual[slot] * inverse_diagonal[slot] + norm / last_norm * direction[slot];
        parallel_ranges(size, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
            std::vector<SparseMatrix::Entry> row;
            for (auto slot = static_cast<Slot>(begin); slot < end; ++slot, row.clear()) {
                rates.append_row(slot, step_ms * masses[slot], row);
                product[slot] = masses[slot] * direction[slot];
                for (const auto& [neighbour, weight] : row)
                    product[slot] += weight * (direction[slot] - direction[neighbour]);
            }
        });
        const double length =
            norm / std::inner_product(direction.begin(), direction.end(), product.begin(), 0.0);
        for (Slot slot = 0; slot < size; ++slot) residual[slot] -= length * product[slot];
        last_norm = norm;
    }
    return std::nullopt;
}

}  // namespace tecido
