#include "expr/elimination.hpp"

#include <algorithm>
#include <numeric>

namespace tecido {

namespace {

/// The unknown whose elimination fills in the fewest entries (Markowitz's rule).
int cheapest_pivot(const std::vector<FormulaRow>& rows, const std::vector<int>& remaining) {
    return std::ranges::min(remaining, {}, [&](int pivot) {
        const auto in_column =
            std::ranges::count_if(remaining, [&](int row) { return rows[row].contains(pivot); });
        return (in_column - 1) * (std::ssize(rows[pivot]) - 1);
    });
}

}  // namespace

std::vector<Expr> eliminate(std::vector<FormulaRow> rows, std::vector<Expr> right) {
    std::vector<int> remaining(rows.size());
    std::iota(remaining.begin(), remaining.end(), 0);
    std::vector<std::pair<int, Expr>> inverse_pivots;
    while (!remaining.empty()) {
        const int pivot = cheapest_pivot(rows, remaining);
        std::erase(remaining, pivot);
        const Expr inverse = 1.0 / rows[pivot].extract(pivot).mapped();
        inverse_pivots.emplace_back(pivot, inverse);
        for (const int row : remaining) {
            if (!rows[row].contains(pivot)) continue;
            const Expr multiple = rows[row].extract(pivot).mapped() * inverse;
            for (const auto& [column, entry] : rows[pivot]) {
                const auto old = rows[row].find(column);
                rows[row].insert_or_assign(
                    column, old == rows[row].end() ? -(multiple * entry) : old->second - multiple * entry);
            }
            right[row] = right[row] - multiple * right[pivot];
        }
    }
    std::ranges::reverse(inverse_pivots);
    for (const auto& [pivot, inverse] : inverse_pivots) {
        for (const auto& [column, entry] : rows[pivot]) right[pivot] = right[pivot] - entry * right[column];
        right[pivot] = right[pivot] * inverse;
    }
    return right;
}

}  // namespace tecido
