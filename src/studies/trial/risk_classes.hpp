#pragma once

#include <array>
#include <span>

namespace tecido {

/// Two values of a score that part three classes of risk.
struct RiskThresholds {
    double low;   ///< between low and intermediate risk
    double high;  ///< between intermediate and high risk; above `low` if the score rises with the risk

    /// As an index of `risk_names`.
    [[nodiscard]] int classify(double score) const {
        const double sign = high < low ? -1 : 1;
        return sign * score > sign * high ? 2 : sign * score > sign * low ? 1 : 0;
    }
};

struct KnownScore {
    double score;
    int risk;
};

/// By ordinal logistic regression. Each class must be among the scores.
RiskThresholds fit_thresholds(std::span<const KnownScore> known);

}  // namespace tecido
