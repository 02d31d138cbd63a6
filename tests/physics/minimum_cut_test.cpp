#include "studies/induction/minimum_cut.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tecido {
namespace {

TEST(MinimumCut, IsTheLightestOfAllPartitions) {
    constexpr int vertices = 9;
    std::mt19937 random(3);
    for (int trial = 0; trial < 50; ++trial) {
        std::vector<std::array<int, 3>> edges(18);
        MinimumCut network(vertices);
        for (auto& [one, other, weight] : edges) {
            one = static_cast<int>(random() % vertices);
            other = static_cast<int>(random() % vertices);
            weight = static_cast<int>(1 + random() % 20);
            network.join(one, other, weight);
        }
        const auto weight_of = [&](const auto& side_of) {
            std::int64_t sum = 0;
            for (const auto& [one, other, weight] : edges) sum += side_of(one) != side_of(other) ? weight : 0;
            return sum;
        };
        std::int64_t least = INT64_MAX;
        for (unsigned sides = 1; sides < 1U << vertices; sides += 4)
            least = std::min(least, weight_of([&](int vertex) { return sides >> vertex & 1U; }));
        EXPECT_EQ(network.cut(0, 1), least);
        EXPECT_EQ(weight_of([&](int vertex) { return network.is_with_source(vertex); }), least);
    }
}

}  // namespace
}  // namespace tecido
