#include "studies/trial/risk_classes.hpp"

#include <Eigen/Dense>
#include <cmath>

namespace tecido {

RiskThresholds fit_thresholds(std::span<const KnownScore> known) {
    // Without it, classes that do not overlap would drive the slope to infinity.
    constexpr double slope_penalty = 1e-4;
    constexpr int iterations = 200;
    const auto count = static_cast<double>(known.size());
    double mean = 0;
    double variance = 1e-300;
    for (const KnownScore& each : known) mean += each.score / count;
    for (const KnownScore& each : known) variance += std::pow(each.score - mean, 2) / count;

    // The odds of a risk above class k are exp(slope x - cut k). Fisher scoring finds both cuts and the
    // slope.
    Eigen::Vector3d fitted(-0.7, 0.7, 0);
    for (int iteration = 0; iteration < iterations; ++iteration) {
        Eigen::Vector3d gradient(0, 0, -slope_penalty * count * fitted[2]);
        Eigen::Matrix3d information = Eigen::Vector3d(1e-9, 1e-9, slope_penalty * count).asDiagonal();
        for (const auto& [score, risk] : known) {
            const double x = (score - mean) / std::sqrt(variance);
            std::array<double, 4> above = {1, 0, 0, 0};
            std::array<Eigen::Vector3d, 4> slopes;
            slopes.fill(Eigen::Vector3d::Zero());
            for (int cut = 0; cut < 2; ++cut) {
                const double chance = above.at(cut + 1) = 1 / (1 + std::exp(fitted[cut] - fitted[2] * x));
                slopes.at(cut + 1) =
                    chance * (1 - chance) * (x * Eigen::Vector3d::UnitZ() - Eigen::Vector3d::Unit(cut));
            }
            for (int own = 0; own < 3; ++own) {
                const double chance = std::max(above.at(own) - above.at(own + 1), 1e-12);
                const Eigen::Vector3d slope = slopes.at(own) - slopes.at(own + 1);
                information += slope * slope.transpose() / chance;
                if (own == risk) gradient += slope / chance;
            }
        }
        const Eigen::Vector3d step = information.ldlt().solve(gradient);
        fitted += step / std::max(2.0, 2 * step.norm());
    }
    return {mean + std::sqrt(variance) * fitted[0] / fitted[2],
            mean + std::sqrt(variance) * fitted[1] / fitted[2]};
}

}  // namespace tecido
