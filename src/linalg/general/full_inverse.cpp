#include <Eigen/LU>

#include "linalg/general/hierarchy.hpp"

namespace tecido::general {

std::vector<double> full_inverse(const ShortMatrix& matrix) {
    const int size = matrix.rows();
    const std::vector<kernel::Offset> first = matrix.first.read();
    const std::vector<kernel::ShortEntry> entries = matrix.entries.read();
    const std::vector<double> diagonal = matrix.diagonal.read();
    Eigen::MatrixXd full = Eigen::MatrixXd::Zero(size, size);
    for (int row = 0; row < size; ++row) {
        full(row, row) = diagonal[row];
        for (kernel::Offset at = first[row]; at < first[row + 1]; ++at)
            full(row, entries[at].column) += entries[at].value;
    }
    const Eigen::MatrixXd inverse = full.fullPivLu().solve(Eigen::MatrixXd::Identity(size, size));
    return {inverse.data(), inverse.data() + inverse.size()};
}

}  // namespace tecido::general
