#include "studies/trial/risk_classes.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace tecido {
namespace {

TEST(RiskThresholds, AreThoseOfTheLogisticLawThatMadeTheClasses) {
    std::vector<KnownScore> known;
    for (int score = 40; score < 90; ++score) {
        for (int sample = 0; sample < 200; ++sample) {
            const double felt = score + 3 * std::log((sample + 0.5) / (199.5 - sample));
            known.push_back({1.0 * score, felt < 55 ? 2 : felt < 68 ? 1 : 0});
        }
    }
    const RiskThresholds thresholds = fit_thresholds(known);
    EXPECT_NEAR(thresholds.low, 68, 0.1);
    EXPECT_NEAR(thresholds.high, 55, 0.1);
}

TEST(RiskThresholds, LieBetweenClassesThatDoNotOverlapWhicheverWayTheScoreRuns) {
    const RiskThresholds thresholds = fit_thresholds(std::vector<KnownScore>{{300, 0}, {340, 1}, {500, 2}});
    EXPECT_NEAR(thresholds.low, 320, 5);
    EXPECT_EQ(thresholds.classify(345), 1);
    EXPECT_EQ(thresholds.classify(480), 2);
}

}  // namespace
}  // namespace tecido
