#include <cmath>
#include <numbers>

#include "base/refused.hpp"
#include "expr/field_reader.hpp"
#include "expr/functions.hpp"
#include "expr/interpreter.hpp"

namespace tecido {
namespace {

Expr build(Graph& graph, const Syntax& syntax) {
    if (syntax.kind == Syntax::Kind::number) return graph.constant(syntax.number);
    std::vector<Expr> arguments;
    arguments.reserve(syntax.arguments.size());
    for (const Syntax& argument : syntax.arguments) arguments.push_back(build(graph, argument));
    return call_function(syntax.name, arguments, {});
}

double value_of(const std::string& text, Grammar grammar = Grammar::myokit) {
    Function function;
    function.outputs = {build(function.graph, parse_expression(text, {"file", 10}, grammar)).id};
    return evaluate(function)[0];
}

std::string repeated(const std::string& text, int count) {
    std::string result;
    for (int copy = 0; copy < count; ++copy) result += text;
    return result;
}

DimensionedField field_of(const std::string& text) {
    return FieldReader().read(text, {"case.toml", 4, "where"});
}

TEST(ExpressionSyntax, BindsAsMyokitDoes) {
    const std::vector<std::pair<std::string, double>> cases = {{"+(5-1)/2", 2},
                                                               {"2^3^2", 64},
                                                               {"-2^2", -4},
                                                               {"(-2)^2", 4},
                                                               {"2^-1", 0.5},
                                                               {"1 - 2 - 3", -4},
                                                               {"8 / 4 / 2", 1},
                                                               {"1 + 2 * 3", 7},
                                                               {"- -3", 3},
                                                               {"-7 // 2", -4},
                                                               {"-7 % 2", 1},
                                                               {"1.e2 + .5", 100.5},
                                                               {"1 + 1 < 3", 1},
                                                               {"not (1 == 2) and 1 == 2", 0},
                                                               {"1 + # one\n 2 \\\n + 3", 6}};
    for (const auto& [text, value] : cases) EXPECT_EQ(value_of(text), value) << text;
}

TEST(ExpressionSyntax, HasEachFunction) {
    const std::vector<std::pair<std::string, double>> cases = {
        {"exp(1)", std::numbers::e},
        {"log(2)", std::numbers::ln2},
        {"log(8, 2)", 3},
        {"log10(100)", 2},
        {"sqrt(9)", 3},
        {"sin(1)", std::sin(1)},
        {"cos(1)", std::cos(1)},
        {"tan(1)", std::tan(1)},
        {"asin(1)", std::numbers::pi / 2},
        {"acos(-1)", std::numbers::pi},
        {"atan(1)", std::numbers::pi / 4},
        {"atan2(1, -1)", 0.75 * std::numbers::pi},
        {"tanh(1)", std::tanh(1)},
        {"floor(-1.5)", -2},
        {"ceil(-1.5)", -1},
        {"abs(-2)", 2},
        {"min(3, 1, 2)", 1},
        {"max(1, 3, 2)", 3},
        {"if(2 >= 2, 5, 6)", 5},
        {"piecewise(1 > 2, 5, 1 != 2, 6, 1 <= 2, 7, 8)", 6}};
    for (const auto& [text, value] : cases) EXPECT_DOUBLE_EQ(value_of(text), value) << text;
}

TEST(ExpressionSyntax, MixesAndWithOrOnlyInModels) {
    const std::string mixed = "1 < 2 or 1 < 2 and 2 < 1";
    EXPECT_EQ(value_of(mixed), 0);  // from the left, unlike C or Python
    EXPECT_REFUSED(value_of(mixed, Grammar::case_file), "file:10", "parentheses");
    EXPECT_EQ(value_of("1 < 2 or (1 < 2 and 2 < 1)", Grammar::case_file), 1);
    EXPECT_EQ(value_of("2 < 1 or 2 < 1 or 1 < 2", Grammar::case_file), 1);
    EXPECT_REFUSED(value_of("1 < 2 < 3", Grammar::case_file), "chained");
}

TEST(ExpressionSyntax, ErrorsGiveTheLineAndARemedy) {
    EXPECT_REFUSED(value_of("(1 +\n2 +\n* 3)"), "file:12", "found \"*\"");
    EXPECT_REFUSED(value_of("1 +"), "ends where a value");
    EXPECT_REFUSED(value_of("2 ** 3"), "powers with ^");
    EXPECT_REFUSED(value_of("1 < 2 && 2 < 3"), "and, or, not");
    EXPECT_REFUSED(value_of("2 mm"), "1 [mm]");
    EXPECT_REFUSED(value_of("2 [mm"), "never closed");
    EXPECT_REFUSED(value_of("1e999"), "finite number");
    EXPECT_REFUSED(value_of("sqr(2)"), "Did you mean \"sqrt\"");
    EXPECT_REFUSED(value_of("exp()"), "0 arguments");
    EXPECT_REFUSED(value_of("piecewise(1 < 2, 1, 2 < 3, 2)"), "no condition holds");
}

TEST(ExpressionSyntax, LimitsDepthInsteadOfOverflowingTheStack) {
    EXPECT_EQ(value_of(repeated("(", 199) + "1" + repeated(")", 199)), 1);
    EXPECT_EQ(value_of("1" + repeated("+1", 999)), 1000);
    for (const char* opening : {"(", "-", "exp(", "not "})
        EXPECT_REFUSED(value_of(repeated(opening, 100'000)), "nests more than 200") << opening;
    EXPECT_REFUSED(value_of("1" + repeated("+1", 100'000)), "more than 1000");
}

TEST(FieldExpression, ConvertsUnits) {
    const DimensionedField length = field_of("x + 500 [um] + sqrt(y * 1 [cm])");
    EXPECT_DOUBLE_EQ(length.field.at(Point{2, 0.1, 0}), 3.5e-3);
    EXPECT_TRUE(length.unit.converts_to(parse_unit("m")));
    EXPECT_FALSE(length.is_condition);
    EXPECT_DOUBLE_EQ(length.field.scaled(1e3, 1).at(Point{2, 0.1, 0}), 4.5);
    EXPECT_TRUE(field_of("z^2 / 1 [ms]").unit.converts_to(parse_unit("m^2/s")));
    EXPECT_DOUBLE_EQ(field_of("-5 [degC]").field.at(Point{}), 268.15);
    EXPECT_TRUE(field_of("cos(pi) * 2").field.is_uniform());
    EXPECT_FALSE(field_of("cos(pi) * 2").has_units);
}

TEST(FieldExpression, PutsABorderInOnePlaceInAnyUnit) {
    for (const std::string border : {"0.6 [mm]", "600 [um]", "0.06 [cm]"}) {
        const Point on_it{6 * 0.1, 0, 0};
        EXPECT_EQ(field_of("x < " + border).field.at(on_it), 0) << border;
        EXPECT_EQ(field_of("x <= " + border).field.at(on_it), 1) << border;
    }
    EXPECT_TRUE(field_of("x > 0 and not y > 0").is_condition);
}

TEST(FieldExpression, GivesTheSameValuesInBatches) {
    const Field field = field_of("if(x < 100 [mm], x, y - z) / 1 [mm]").field;
    std::vector<Site> points(300);
    for (int index = 0; index < 300; ++index) points[index].position_mm = {1.0 * index, 3.0 * index, 1};
    const std::vector<double> values = field.at(points);
    for (int index = 0; index < 300; ++index)
        EXPECT_NEAR(values[index], index < 100 ? index : 3 * index - 1, 1e-10);
    EXPECT_REFUSED(field_of("1 [mm] / x").field.finite_at(points), "infinite at (0, 0, 1) mm");
}

TEST(FieldExpression, TakesDefinitionsInAnyOrder) {
    FieldReader reader;
    reader.define("inside", "r < radius", {});
    reader.define("r", "sqrt(x^2 + y^2)", {});
    reader.define("radius", "0.5 [cm]", {});
    const Field inside = reader.read("inside", {}).field;
    EXPECT_EQ(inside.at(Point{3, 3.9, 0}), 1);
    EXPECT_EQ(inside.at(Point{3, 4.1, 0}), 0);
    EXPECT_REFUSED(reader.read("radious", {}), "Did you mean \"radius\"");
    EXPECT_REFUSED(reader.define("x", "1", {}), "cannot be defined");

    reader.define("a", "b + 1", {"case.toml", 2});
    reader.define("b", "2 * a", {"case.toml", 3});
    EXPECT_REFUSED(reader.check_definitions(), "case.toml:2", "a -> b -> a");
}

TEST(FieldExpression, RefusesAChainOfDefinitionsBeyondTheStack) {
    FieldReader reader;
    for (int index = 0; index < 2000; ++index)
        reader.define(fmt::format("d{}", index), fmt::format("d{}", index + 1), {});
    EXPECT_REFUSED(reader.read("d0", {}), "nest too deeply");
}

TEST(FieldExpression, RefusesWrongDimensions) {
    EXPECT_REFUSED(field_of("x < 1"), "case.toml:4: where", "a length", "dimensionless");
    EXPECT_REFUSED(field_of("x + 1 [ms]"), "a time");
    EXPECT_REFUSED(field_of("if(x > 0, 1 [mV], 1 [ms])"), "a voltage");
    EXPECT_REFUSED(field_of("sin(x)"), "needs a dimensionless value");
    EXPECT_REFUSED(field_of("x ^ (y / 1 [mm])"), "needs a dimensionless value");
    EXPECT_REFUSED(field_of("x and y > 0"), "needs a condition");
}

}  // namespace
}  // namespace tecido
