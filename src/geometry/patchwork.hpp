#pragma once

#include <cmath>
#include <optional>

#include "geometry/zones.hpp"

namespace tecido {

/// A value that each zone gives by a field of its own, or leaves out.
struct Patchwork {
    std::vector<std::optional<Field>> by_zone;

    [[nodiscard]] bool is_absent() const;
    /// Its one value, if it has the same everywhere. Zones that leave it out count as 0.
    [[nodiscard]] std::optional<double> uniform_value() const;
    /// For the slots of some whole segments, with 0 where it is left out. A value that is not finite is
    /// refused.
    [[nodiscard]] std::vector<double> values(const Sites& sites, const Zones& zones, IndexRange slots) const;

    struct Range {
        double lowest = HUGE_VAL;
        double highest = -HUGE_VAL;
    };
    /// Over the zones that give it. With `is_non_negative`, a value below 0 is refused by its position.
    [[nodiscard]] Range range(const Sites& sites, const Zones& zones, bool is_non_negative = false) const;
};

}  // namespace tecido
