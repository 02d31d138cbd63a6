#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace tecido {

/// A physical unit: a value v in it is `v * scale + offset` in SI base units.
struct Unit {
    /// Powers of m, kg, s, A, K, mol and cd, which CellML allows to be fractions.
    std::array<double, 7> exponents = {};
    double scale = 1;
    double offset = 0;  ///< as in Celsius; lost in products and powers

    [[nodiscard]] bool converts_to(const Unit& other) const;
    [[nodiscard]] bool is_dimensionless() const { return converts_to({}); }
    [[nodiscard]] Unit power(double exponent) const;
    [[nodiscard]] Unit scaled(double factor) const { return {exponents, scale * factor, offset}; }
};

Unit operator*(const Unit& left, const Unit& right);
Unit operator/(const Unit& left, const Unit& right);

/// The factor from one unit to a compatible one. Powers of ten come out exact.
double conversion_factor(const Unit& from, const Unit& to);
double convert(double value, const Unit& from, const Unit& to);

/// One name, with or without a prefix: "ms", "µF", "siemens", "day".
std::optional<Unit> find_unit(std::string_view name);

/// The power of ten of an SI prefix written in full, such as "milli".
std::optional<int> find_prefix(std::string_view name);

/// Reads "uA/cm^2", "1/mM/ms", "cm²", "mS/(cm*uF)" or Myokit's "m (0.0254)".
Unit parse_unit(std::string_view text, const Place& place = {});

/// A short spelling that `parse_unit` reads back, the usual one where there is one.
std::string format_unit(const Unit& unit);

/// What a unit measures, for messages: "a length", "a time", "dimensionless", "in m^2".
std::string describe_dimension(const Unit& unit);

struct Quantity {
    double value = 0;
    Unit unit;

    [[nodiscard]] double in(const Unit& wanted) const { return convert(value, unit, wanted); }
};

/// Reads a number and its unit, such as "0.1 mm". A number alone is dimensionless.
Quantity parse_quantity(std::string_view text, const Place& place = {});

/// The value of a quantity such as "100 um" in the unit `wanted`; any other dimension is refused.
double parse_quantity_in(std::string_view text, std::string_view wanted, const Place& place = {});

}  // namespace tecido
