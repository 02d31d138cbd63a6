#pragma once

#include <array>

#include "linalg/general/sharing.hpp"

namespace tecido::general {

/// Arithmetic on the device's vectors of one length, in a part's own rows.
class VectorSpace {
public:
    struct Term {
        double factor;
        const Values& vector;
    };
    struct Pair {
        const Values& left;
        const Values& right;
    };

    VectorSpace(const Toolkit& tools, const Share& share, int size);

    /// Zeros.
    template <std::size_t Count>
    [[nodiscard]] std::array<Values, Count> vectors() const {
        std::array<Values, Count> made;
        for (Values& vector : made) vector = Values(tools_.device, size_);
        return made;
    }

    /// To the sum of up to four terms, which may include it.
    void set(const Values& result, std::initializer_list<Term> terms) const;
    /// To values from -1 to 1 that follow from the seed.
    void randomise(const Values& result, unsigned seed) const;

    /// All in one reduction, for which the host waits.
    template <std::size_t Count>
    [[nodiscard]] std::array<double, Count> dots(const Pair (&pairs)[Count]) const {
        static_assert(Count <= kernel::most_sums);
        std::array<double, Count> totals{};
        reduce(pairs, totals.data());
        return totals;
    }
    [[nodiscard]] double dot(const Values& left, const Values& right) const {
        return dots({{left, right}})[0];
    }

private:
    void reduce(std::span<const Pair> pairs, double* totals) const;

    const Toolkit& tools_;
    const Share& share_;
    int size_;
    Values totals_;
};

}  // namespace tecido::general
