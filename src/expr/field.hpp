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

/// Somewhere in a domain: a node or an element, each by its number in the user's order, or just a point.
struct Site {
    Point position_mm = {};
    std::int64_t node = -1;
    int element = -1;
};

/// Values that no formula gives, such as a mesh's own data. It is called from several threads at once.
using Source = std::function<double(const Site&)>;

/// A value that may vary in space: a function of x, y and z in mm, and of some sources.
class Field {
public:
    Field(double value = 0, Place place = {});
    /// The function's inputs are x, y, z and then the sources.
    Field(const Function& function, Place place, std::vector<Source> sources = {});
    static Field from_source(Source source, Place place);
    /// A formula of several fields.
    static Field combine(std::span<const Field> fields,
                         const std::function<Expr(std::span<const Expr>)>& formula, Place place);

    [[nodiscard]] bool is_uniform() const;
    [[nodiscard]] bool has_sources() const;
    /// With any sources taken as 0.
    [[nodiscard]] double at(const Point& point_mm) const;
    [[nodiscard]] std::vector<double> at(std::span<const Site> sites) const;
    /// The values, with any that is not finite refused by its position.
    [[nodiscard]] std::vector<double> finite_at(std::span<const Site> sites) const;

    /// A formula applied to this field.
    [[nodiscard]] Field transformed(const std::function<Expr(Expr)>& formula) const;
    /// `*this * factor + offset`
    [[nodiscard]] Field scaled(double factor, double offset = 0) const;
    [[nodiscard]] const Place& place() const { return place_; }

private:
    Function function_;
    Place place_;
    std::vector<Source> sources_;
};

/// A field with its unit, which for an expression is the SI unit of the dimension that it works out to.
struct DimensionedField {
    Field field;
    Unit unit;
    bool is_condition = false;
    bool has_units = false;  ///< whether any unit or coordinate went into it
};

/// Whether a name could be given to something in an expression.
bool is_free_name(const std::string& name);

/// What a name stands for that the user did not define by a formula.
struct NamedData {
    Source source;
    std::optional<Unit> unit;
    bool is_condition = false;
};

/// Turns a case's expressions into fields, checking and converting their units.
class FieldReader {
public:
    /// Adds a name for use in expressions, in any order.
    void define(const std::string& name, std::string_view text, const Place& place);
    /// Adds a name for some data, unless it is taken or could not be written. They are made when first used.
    void provide(const std::string& name, std::function<NamedData()> make);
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
        std::function<NamedData()> make;  ///< in place of the syntax
    };

    Value lower(const Syntax& syntax, const Place& place);
    Value lower_name(const std::string& name, const Place& place);
    Value lower_data(const NamedData& data);
    Value lower_call(const Syntax& syntax, const Place& place);
    Unit common_unit(const std::string& function, std::span<const Value> values, const Place& place);
    Unit result_unit(const std::string& function, std::span<const Value> values, const Place& place);
    std::optional<double> constant_value(const Value& value);

    Graph graph_;
    std::vector<Source> sources_;
    std::map<std::string, Definition> definitions_;
    std::vector<std::string> in_progress_;
    int depth_ = 0;
};

}  // namespace tecido
