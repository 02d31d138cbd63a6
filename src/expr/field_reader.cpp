#include "expr/field_reader.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "expr/functions.hpp"
#include "expr/interpreter.hpp"

namespace tecido {

namespace {

constexpr int deepest_lowering = 1500;
/// The input of a formula's first variable, while it is read.
constexpr int first_variable = 1 << 24;

/// Compares as if values within rounding of each other were equal, so that a node exactly on a
/// region's border falls on the same side whatever units the border is written in.
Expr compare(const std::string& relation, Expr a, Expr b, const Place& place) {
    const Expr gap = a - b;
    const Expr tied = make(Op::less, make(Op::abs, gap), make(Op::abs, a) * 1e-12);
    return call_function(relation, std::array{select(tied, b, a), b}, place);
}

}  // namespace

bool is_free_name(const std::string& name) {
    return is_identifier(name) && !is_in_list(name, "x y z pi and or not");
}

void FieldReader::define(const std::string& name, std::string_view text, const Place& place) {
    if (!is_free_name(name)) {
        throw InputError(
            place,
            "\"{}\" cannot be defined. Choose a name of letters, digits and _ other than x, y, z, "
            "pi, and, or, not.",
            name);
    }
    definitions_[name] = {parse_expression(text, place, Grammar::case_file), place};
}

void FieldReader::provide(const std::string& name, std::function<NamedData()> make) {
    if (is_free_name(name)) definitions_.try_emplace(name, Definition{.make = std::move(make)});
}

void FieldReader::check_definitions() {
    in_progress_.clear();
    depth_ = 0;
    for (const auto& [name, definition] : definitions_) {
        if (!definition.make) lower_name(name, definition.place);
    }
}

DimensionedField FieldReader::read(std::string_view text, const Place& place) {
    in_progress_.clear();
    depth_ = 0;
    const Value value = lower(parse_expression(text, place, Grammar::case_file), place);
    return {{extract(graph_, {&value.node, 1}), place, sources_},
            value.unit,
            value.is_condition,
            value.has_units};
}

Formula FieldReader::read_formula(std::string_view text, const Place& place, Formula::Finder find) const {
    FieldReader own = *this;
    own.find_variable_ = std::move(find);
    const Value value = own.lower(parse_expression(text, place, Grammar::case_file), place);
    Formula formula{.unit = value.unit};
    const auto renumber = [&](int input) {
        if (input < first_variable)
            throw InputError(place,
                             "it cannot vary from place to place. Remove x, y, z and any data from it.");
        return formula.function.graph.input(input - first_variable);
    };
    formula.function.outputs = {substitute(own.graph_, value.node, formula.function.graph, renumber).id};
    return formula;
}

FieldReader::Value FieldReader::lower(const Syntax& syntax, const Place& place) {
    if (syntax.kind == Syntax::Kind::number) {
        const Unit unit = syntax.unit.value_or(Unit{});
        const Unit base{unit.exponents};
        return {graph_.constant(convert(syntax.number, unit, base)).id, base, false, syntax.unit.has_value()};
    }
    if (++depth_ > deepest_lowering) throw InputError(place, "definitions nest too deeply. Flatten them.");
    const bool is_distance = measure_ && is_in_list(syntax.name, "distance geodesic_distance");
    const Value value = syntax.kind == Syntax::Kind::name ? lower_name(syntax.name, place)
                        : is_distance                     ? lower_distance(syntax, place)
                                                          : lower_call(syntax, place);
    --depth_;
    return value;
}

FieldReader::Value FieldReader::lower_name(const std::string& name, const Place& place) {
    if (const auto variable = find_variable_ && name != "pi" && !definitions_.contains(name)
                                  ? find_variable_(name)
                                  : std::nullopt) {
        const Unit base{variable->unit.exponents};
        return {(graph_.input(first_variable + variable->input) * conversion_factor(variable->unit, base)).id,
                base, false, true};
    }
    if (is_in_list(name, "x y z"))
        return {(graph_.input(name[0] - 'x') * 1e-3).id, parse_unit("m"), false, true};
    if (name == "pi") return {graph_.constant(std::numbers::pi).id};
    const auto found = definitions_.find(name);
    if (found == definitions_.end()) {
        if (const std::optional<NamedData> data = find_data_ ? find_data_(name) : std::nullopt)
            return lower_data(*data);
        std::vector<std::string> known = {"x", "y", "z", "pi"};
        for (const auto& entry : definitions_) known.push_back(entry.first);
        throw InputError(place, "\"{}\" is not defined. {}", name,
                         suggestion(name, known, "Use x, y and z, or add the name to [define]."));
    }
    Definition& definition = found->second;
    if (!definition.value && definition.make) definition.value = lower_data(definition.make());
    if (!definition.value) {
        const bool circular = std::ranges::find(in_progress_, name) != in_progress_.end();
        in_progress_.push_back(name);
        if (circular) {
            throw InputError(definition.place, "definitions depend on each other in a circle: {}. Break it.",
                             join(in_progress_, " -> "));
        }
        definition.value = lower(definition.syntax, definition.place);
        in_progress_.pop_back();
    }
    return *definition.value;
}

FieldReader::Value FieldReader::lower_data(const NamedData& data) {
    const Expr value = graph_.input(Field::first_source + static_cast<int>(sources_.size()));
    sources_.push_back(data.source);
    const Unit unit = data.unit.value_or(Unit{});
    const Unit base{unit.exponents};
    return {(value * conversion_factor(unit, base) + convert(0, unit, base)).id, base, data.is_condition,
            data.unit.has_value()};
}

FieldReader::Value FieldReader::lower_call(const Syntax& syntax, const Place& place) {
    const std::string& name = syntax.name;
    std::vector<Value> values;
    std::vector<Expr> arguments;
    for (const Syntax& argument : syntax.arguments) {
        values.push_back(lower(argument, place));
        arguments.push_back(graph_.at(values.back().node));
    }
    const bool is_relation = is_in_list(name, "< <= > >= == !=");
    const Expr result = is_relation ? compare(name, arguments[0], arguments[1], place)
                                    : call_function(name, arguments, place);
    const bool is_choice = is_in_list(name, "if piecewise");
    return {result.id, result_unit(name, values, place),
            is_relation || is_in_list(name, "and or not") || (is_choice && values.back().is_condition),
            std::ranges::any_of(values, &Value::has_units)};
}

FieldReader::Value FieldReader::lower_distance(const Syntax& syntax, const Place& place) {
    const std::string call = format_expression(syntax);
    if (const auto known = distances_.find(call); known != distances_.end()) return known->second;
    const bool is_straight = syntax.name == "distance";
    const std::vector<Syntax>& arguments = syntax.arguments;
    if (arguments.empty() || arguments.size() > (is_straight ? 1 : 2))
        throw InputError(place, "\"{0}\" is given {1} arguments. Give it a place, as in {0}(tag == 4).",
                         syntax.name, arguments.size());
    const auto condition = [&](const Syntax& argument) {
        const Value value = lower(argument, place);
        if (!value.is_condition)
            throw InputError(place, "\"{0}\" needs a place or a condition, as in {0}(x < 1 [mm]).",
                             syntax.name);
        return Field(extract(graph_, {&value.node, 1}), place, sources_);
    };
    DistanceRequest request{.where = [&] { return condition(arguments[0]); }, .place = place};
    if (const auto named = definitions_.find(arguments[0].name);
        arguments[0].kind == Syntax::Kind::name && named != definitions_.end() && named->second.make)
        request.name = named->first;
    if (!is_straight) request.through = arguments.size() > 1 ? condition(arguments[1]) : Field(1.0);
    return distances_[call] = lower_data({measure_(request), parse_unit("mm")});
}

std::optional<double> FieldReader::constant_value(const Value& value) {
    if (!inputs_of(graph_, value.node).empty()) return std::nullopt;
    return evaluate(extract(graph_, {&value.node, 1}))[0];
}

Unit FieldReader::common_unit(const std::string& function, std::span<const Value> values,
                              const Place& place) {
    std::optional<Unit> common;
    for (const Value& value : values) {
        // A plain 0 is the same in every unit.
        if (!value.has_units && constant_value(value) == 0.0) continue;
        if (common && !common->converts_to(value.unit)) {
            throw InputError(
                place,
                "\"{}\" joins a value that is {} with one that is {}. Give each number its unit in "
                "brackets, as in x < 1.5 [mm].",
                function, describe_dimension(*common), describe_dimension(value.unit));
        }
        common = value.unit;
    }
    return common.value_or(Unit{});
}

Unit FieldReader::result_unit(const std::string& function, std::span<const Value> values,
                              const Place& place) {
    const auto require_condition = [&](const Value& value) {
        if (value.is_condition) return;
        throw InputError(place, "\"{}\" needs a condition. Use a comparison, such as x < 1 [mm].", function);
    };
    if (function == "*") return values[0].unit * values[1].unit;
    if (function == "/") return values[0].unit / values[1].unit;
    if (function == "sqrt") return values[0].unit.power(0.5);
    if (is_in_list(function, "+ - % abs min max")) return common_unit(function, values, place);
    if (is_in_list(function, "< <= > >= == != // atan2")) {
        common_unit(function, values, place);
        return {};
    }
    if (is_in_list(function, "and or not")) {
        std::ranges::for_each(values, require_condition);
        return {};
    }
    if (is_in_list(function, "if piecewise")) {
        std::vector<Value> branches = {values.back()};
        for (std::size_t at = 0; at + 1 < values.size(); at += 2) {
            require_condition(values[at]);
            branches.push_back(values[at + 1]);
        }
        return common_unit(function, branches, place);
    }
    if (function == "^" && values[1].unit.is_dimensionless()) {
        if (const std::optional<double> exponent = constant_value(values[1]))
            return values[0].unit.power(*exponent);
    }
    for (const Value& value : values) {
        if (value.unit.is_dimensionless()) continue;
        throw InputError(
            place,
            "\"{}\" needs a dimensionless value, but is given one that is {}. Divide it by a value "
            "with that unit, as in x / 1 [mm].",
            function, describe_dimension(value.unit));
    }
    return {};
}

}  // namespace tecido
