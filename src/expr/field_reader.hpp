#pragma once

#include <map>

#include "base/units.hpp"
#include "expr/field.hpp"
#include "expr/syntax.hpp"

namespace tecido {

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

/// A call of `distance` or `geodesic_distance`.
struct DistanceRequest {
    std::string name;              ///< if the place is given by a name of some data alone
    std::function<Field()> where;  ///< reads the place as a condition
    std::optional<Field> through;  ///< where a path may run; empty for a straight line
    Place place;
};

/// An expression of some variables, which are its function's inputs. Its value is in the SI unit.
struct Formula {
    struct Variable {
        int input;
        Unit unit;
    };
    using Finder = std::function<std::optional<Variable>(const std::string& name)>;

    Function function;
    Unit unit;
};

/// Turns a case's expressions into fields, checking and converting their units.
class FieldReader {
public:
    /// Adds a name for use in expressions, in any order.
    void define(const std::string& name, std::string_view text, const Place& place);
    /// Adds a name for some data, unless it is taken or could not be written. They are made when first used.
    void provide(const std::string& name, std::function<NamedData()> make);
    /// `find` is asked for the names that have no definition.
    void provide_others(std::function<std::optional<NamedData>(const std::string& name)> find) {
        find_data_ = std::move(find);
    }
    /// Lets expressions ask for distances, which `measure` gives in mm.
    void measure_with(std::function<Source(const DistanceRequest&)> measure) {
        measure_ = std::move(measure);
    }
    /// Refuses any mistake in the definitions, used or not.
    void check_definitions();

    [[nodiscard]] bool knows(const std::string& name) const { return definitions_.contains(name); }
    DimensionedField read(std::string_view text, const Place& place);
    /// `find` is asked for the names that have no definition. Refuses what varies in space.
    [[nodiscard]] Formula read_formula(std::string_view text, const Place& place, Formula::Finder find) const;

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
    Value lower_distance(const Syntax& syntax, const Place& place);
    Unit common_unit(const std::string& function, std::span<const Value> values, const Place& place);
    Unit result_unit(const std::string& function, std::span<const Value> values, const Place& place);
    std::optional<double> constant_value(const Value& value);

    Graph graph_;
    std::vector<Source> sources_;
    std::map<std::string, Definition> definitions_;
    std::function<Source(const DistanceRequest&)> measure_;
    std::map<std::string, Value> distances_;  ///< by their calls, so that each is measured once
    Formula::Finder find_variable_;
    std::function<std::optional<NamedData>(const std::string&)> find_data_;
    std::vector<std::string> in_progress_;
    int depth_ = 0;
};

}  // namespace tecido
