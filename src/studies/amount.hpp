#pragma once

#include <optional>

#include "case/setting.hpp"

namespace tecido {

/// A number, and what follows it in "150 ms" or "150 [ms]".
struct Amount {
    double value = 0;
    std::string ending;

    [[nodiscard]] std::string unit() const;
    /// Refuses a unit that is unknown, or of another dimension.
    [[nodiscard]] double in_unit_of(const Amount& other, const Place& place) const;
};

std::optional<Amount> amount_of(const Setting& setting);

}  // namespace tecido
