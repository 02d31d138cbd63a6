#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

namespace tecido {

/// Random numbers by index, from SplitMix64. A number depends on the seed, the stream's name and its
/// index alone, so not on the order of drawing, the number of threads or the standard library.
class CounterRandom {
public:
    CounterRandom(std::uint64_t seed, std::string_view stream) : key_(scramble(seed)) {
        for (const char letter : stream) key_ = scramble(key_ + static_cast<unsigned char>(letter));
    }

    /// Between 0 and 1, and never either.
    [[nodiscard]] double uniform(std::uint64_t index) const {
        return (static_cast<double>(scramble(key_ + index * golden_step) >> 12) + 0.5) * 0x1p-52;
    }

    [[nodiscard]] double normal(std::uint64_t index) const {
        return std::sqrt(-2 * std::log(uniform(2 * index))) *
               std::cos(2 * std::numbers::pi * uniform(2 * index + 1));
    }

private:
    static constexpr std::uint64_t golden_step = 0x9E3779B97F4A7C15;

    static std::uint64_t scramble(std::uint64_t bits) {
        bits += golden_step;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        return bits ^ bits >> 31;
    }

    std::uint64_t key_;
};

}  // namespace tecido
