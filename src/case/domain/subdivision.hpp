#pragma once

#include <cmath>
#include <memory>

#include "geometry/geometry.hpp"
#include "geometry/index_lists.hpp"

namespace tecido {

class Domain;

/// A finer domain, on which a case is solved while its results stay on the user's nodes.
///
/// A fine site has its own position, and the number of the user's node or element that it lies in. So
/// formulas are evaluated finely, and data are constant over each of the user's voxels or elements.
struct Subdivision {
    std::shared_ptr<const Domain> fine;
    /// For each of the user's slots, the fine slots at its node or evenly around it. None for padding.
    IndexLists centres;
    /// The user's site that a fine one lies in.
    std::function<Site(const Site&)> parent_of;
    /// The user's slot that a fine node lies in, or -1.
    std::function<Slot(const Site&)> parent_slot;
    /// The condition of any `[bath]`, for the fine nodes.
    std::optional<Field> bath_around;

    /// The mean of `value_of(slot)` over some slots. It is NaN if more than half of the values are.
    static double mean_over(const auto& slots, const auto& value_of) {
        double sum = 0;
        double count = 0;
        for (const Slot slot : slots) {
            if (const double value = value_of(slot); !std::isnan(value)) {
                sum += value;
                ++count;
            }
        }
        return count > 0 && 2 * count >= static_cast<double>(slots.size()) ? sum / count : std::nan("");
    }

    /// That mean at each of the user's slots.
    template <class Value>
    [[nodiscard]] std::vector<Value> at_centres(const std::vector<Value>& by_fine_slot) const {
        std::vector<Value> means(centres.size());
        for (int slot = 0; slot < centres.size(); ++slot)
            means[slot] =
                static_cast<Value>(mean_over(centres[slot], [&](Slot each) { return by_fine_slot[each]; }));
        return means;
    }

    /// Values by the user's slots, at the fine slots that lie in each. The others get NaN.
    [[nodiscard]] std::vector<double> from_parents(std::span<const double> by_slot) const;

    /// Conditions, changed so that what is thinner than the user's spacing, such as x == 0, keeps the whole
    /// of its nodes.
    [[nodiscard]] std::vector<Field> keeping_thin_parts(std::span<const Field> conditions,
                                                        const Geometry& coarse) const;
};

/// A smooth boundary leaves at least half of a user's node on the node's own side. With less than this, it is
/// a thin part.
inline constexpr double least_agreeing_share = 0.35;

}  // namespace tecido
