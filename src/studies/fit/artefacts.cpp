#include "studies/fit/artefacts.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <vector>

#include "base/quantile.hpp"

namespace tecido {

using Eigen::Index;

namespace {

Eigen::MatrixXd find_hum(const Eigen::MatrixXd& signal, double frequency_Hz) {
    // A block has whole cycles of either mains. Most blocks have no QRS complex, so their median has none.
    constexpr Index block = 100;
    constexpr Index stride = 25;
    constexpr Index reach = 20;
    constexpr double turn = 2 * std::numbers::pi;
    Eigen::MatrixXd hum = Eigen::MatrixXd::Zero(signal.rows(), signal.cols());
    if (signal.rows() < 4 * block) return hum;
    const auto carrier = [&](Index row) {
        return std::polar(1.0, turn * frequency_Hz * static_cast<double>(row) / 1000);
    };
    const Index blocks = (signal.rows() - block) / stride + 1;
    for (Index lead = 0; lead < signal.cols(); ++lead) {
        std::vector<double> reals(blocks);
        std::vector<double> imaginaries(blocks);
        for (Index own = 0; own < blocks; ++own) {
            std::complex<double> sum;
            for (Index at = 0; at < block; ++at)
                sum += (1 - std::cos(turn * static_cast<double>(at) / block)) *
                       signal(own * stride + at, lead) * std::conj(carrier(own * stride + at));
            std::tie(reals[own], imaginaries[own]) =
                std::pair(2 * sum.real() / block, 2 * sum.imag() / block);
        }
        for (Index first = 0; first < signal.rows(); first += stride) {
            const Index middle = std::clamp<Index>((first - block / 2) / stride, 0, blocks - 1);
            const auto median_of = [&](const std::vector<double>& all) {
                return quantile(std::vector(all.begin() + std::max<Index>(0, middle - reach),
                                            all.begin() + std::min(blocks, middle + reach + 1)),
                                0.5)
                    .value_or(0);
            };
            const std::complex amplitude(median_of(reals), median_of(imaginaries));
            for (Index row = first; row < std::min(signal.rows(), first + stride); ++row)
                hum(row, lead) = (amplitude * carrier(row)).real();
        }
    }
    return hum;
}

}  // namespace

void remove_pacing_spikes(Eigen::MatrixXd& signal) {
    constexpr Index reach = 6;
    constexpr Index margin = 3;
    const Index rows = signal.rows();
    Eigen::MatrixXd calm(rows, signal.cols());
    for (Index lead = 0; lead < signal.cols(); ++lead) {
        for (Index row = 0; row < rows; ++row) {
            std::array<double, 2 * reach + 1> near = {};
            for (Index at = 0; at < std::ssize(near); ++at)
                near.at(at) = signal(std::clamp<Index>(row + at - reach, 0, rows - 1), lead);
            std::ranges::nth_element(near, near.begin() + reach);
            calm(row, lead) = near[reach];
        }
    }
    // A complex's height is its greatest change within about its own length.
    const Index span = std::min<Index>(40, rows - 1);
    const double height =
        (calm.bottomRows(rows - span) - calm.topRows(rows - span)).rowwise().norm().maxCoeff();
    const Eigen::ArrayXd excess = (signal - calm).rowwise().norm();
    for (Index row = 0; row < rows; ++row) {
        if (excess[row] <= 0.3 * height) continue;
        const Index before = std::max<Index>(0, row - margin);
        Index after = row;
        for (Index at = row; at < std::min(rows, after + 2 * margin); ++at)
            after = excess[at] > 0.3 * height ? at : after;
        row = after = std::min(rows - 1, after + margin);
        for (Index at = before + 1; at < after; ++at)
            signal.row(at) = signal.row(before) + (signal.row(after) - signal.row(before)) *
                                                      static_cast<double>(at - before) /
                                                      static_cast<double>(after - before);
    }
}

void remove_hum(Eigen::MatrixXd& signal) {
    // Each frequency leaks into the estimate of the other, so only the stronger is real.
    const Eigen::MatrixXd of_50_Hz = find_hum(signal, 50);
    const Eigen::MatrixXd of_60_Hz = find_hum(signal, 60);
    signal -= of_50_Hz.norm() > of_60_Hz.norm() ? of_50_Hz : of_60_Hz;
}

}  // namespace tecido
