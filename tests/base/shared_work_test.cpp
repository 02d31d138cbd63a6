#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <future>

#include "base/memo.hpp"
#include "base/quantile.hpp"

namespace tecido::testing {
namespace {

TEST(Memos, MakeAValueOnceForAllThreadsAndForgetTheOldest) {
    Memo<int> memo(2);
    std::atomic<int> made = 0;
    const auto get = [&](const char* key) { return memo.get(key, [&] { return ++made; }); };
    std::vector<std::future<int>> threads(8);
    for (std::future<int>& thread : threads) thread = std::async(std::launch::async, get, "a");
    for (std::future<int>& thread : threads) EXPECT_EQ(thread.get(), 1);
    EXPECT_EQ((std::array{get("b"), get("a"), get("c"), get("a"), get("b")}), (std::array{2, 1, 3, 1, 4}));
}

TEST(Memos, KeepNoFailure) {
    Memo<int> memo(2);
    EXPECT_THROW(memo.get("a", []() -> int { throw std::runtime_error("failed"); }), std::runtime_error);
    EXPECT_EQ(memo.get("a", [] { return 5; }), 5);
}

TEST(Quantiles, OfManyValuesAreThoseOfTheSortedOnesEvenIfASampleMisleads) {
    for (const int period : {50, 49'999}) {
        std::vector<double> values(std::size_t{50} * 4001);
        for (int at = 0; at < std::ssize(values); ++at) values[at] = at % period + 0.3 * std::sin(at);
        std::vector<double> sorted = values;
        std::ranges::sort(sorted);
        for (const double share : {0.0, 0.25, 0.5, 0.99})
            EXPECT_EQ(quantile(values, share),
                      sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size()))]);
        EXPECT_EQ(quantile(values, 1), sorted.back());
    }
}

}  // namespace
}  // namespace tecido::testing
