#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "expr/graph.hpp"
#include "expr/syntax.hpp"

namespace tecido {

/// A position in mm.
using Point = std::array<double, 3>;

/// "(1.5, 0.2, 0) mm"
std::string format_point(const Point& point_mm);

/// A value that may vary in space: a function of x, y and z in mm.
class Field {
public:
    Field(double value = 0, Place place = {});
    Field(const Function& function, Place place);

    [[nodiscard]] bool is_uniform() const;
    [[nodiscard]] double at(const Point& point_mm) const;
    [[nodiscard]] std::vector<double> at(std::span<const Point> points_mm) const;
    /// The values, with any that is not finite refused by its position.
    [[nodiscard]] std::vector<double> finite_at(std::span<const Point> points_mm) const;

    /// A formula applied to this field.
    [[nodiscard]] Field transformed(const std::function<Expr(Expr)>& formula) const;
    /// `*this * factor + offset`
    [[nodiscard]] Field scaled(double factor, double offset = 0) const;
    [[nodiscard]] const Place& place() const { return place_; }

private:
    Function function_;
    Place place_;
};

/// A field with its unit, which for an expression is the SI unit of the dimension that it works out to.
struct DimensionedField {
    Field field;
    Unit unit;
    bool is_condition = false;
    bool has_units = false;  ///< whether any unit or coordinate went into it
};

/// Turns a case's expressions into fields, checking and converting their units.
class FieldReader {
public:
    /// Adds a name for use in expressions, in any order.
    void define(const std::string& name, std::string_view text, const Place& place);
    /// Refuses any mistake in the definitions, used or not.
    void check_definitions();

    DimensionedField read(std::string_view text, const Place& place);

private:
    struct Value {
        NodeId node;
        Unit unit;
        bool is_condition = false;
        bool has_units = false;
    };
    struct Definition {
        Syntax syntax;
        Place place;
        std::optional<Value> value;
    };

    Value lower(const Syntax& syntax, const Place& place);
    Value lower_name(const std::string& name, const Place& place);
    Value lower_call(const Syntax& syntax, const Place& place);
    Unit common_unit(const std::string& function, std::span<const Value> values, const Place& place);
    Unit result_unit(const std::string& function, std::span<const Value> values, const Place& place);
    std::optional<double> constant_value(const Value& value);

    Graph graph_;
    std::map<std::string, Definition> definitions_;
    std::vector<std::string> in_progress_;
    int depth_ = 0;
};

}  // namespace tecido
