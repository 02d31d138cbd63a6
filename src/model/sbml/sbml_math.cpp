#include "model/sbml/sbml_math.hpp"

#include <map>
#include <numbers>
#include <optional>

#include "expr/functions.hpp"

namespace tecido {

namespace {

using SbmlArguments = std::span<const Expr>;

Expr hyperbolic(Expr x, double sign) { return (make(Op::exp, x) + make(Op::exp, -x) * sign) * 0.5; }
Expr truncated(Expr x) {
    return select(make(Op::less, x, x.number(0)), -make(Op::floor, -x), make(Op::floor, x));
}

/// Those that case files have too, by their names there.
const std::map<ASTNodeType_t, const char*> sbml_names = {{AST_PLUS, "+"},
                                                         {AST_MINUS, "-"},
                                                         {AST_TIMES, "*"},
                                                         {AST_DIVIDE, "/"},
                                                         {AST_POWER, "^"},
                                                         {AST_FUNCTION_POWER, "^"},
                                                         {AST_FUNCTION_EXP, "exp"},
                                                         {AST_FUNCTION_LN, "log"},
                                                         {AST_FUNCTION_ABS, "abs"},
                                                         {AST_FUNCTION_FLOOR, "floor"},
                                                         {AST_FUNCTION_CEILING, "ceil"},
                                                         {AST_FUNCTION_SIN, "sin"},
                                                         {AST_FUNCTION_COS, "cos"},
                                                         {AST_FUNCTION_TAN, "tan"},
                                                         {AST_FUNCTION_TANH, "tanh"},
                                                         {AST_FUNCTION_ARCSIN, "asin"},
                                                         {AST_FUNCTION_ARCCOS, "acos"},
                                                         {AST_FUNCTION_ARCTAN, "atan"},
                                                         {AST_FUNCTION_MIN, "min"},
                                                         {AST_FUNCTION_MAX, "max"},
                                                         {AST_LOGICAL_AND, "and"},
                                                         {AST_LOGICAL_OR, "or"},
                                                         {AST_LOGICAL_NOT, "not"}};

const std::map<ASTNodeType_t, const char*> sbml_relations = {
    {AST_RELATIONAL_EQ, "=="},  {AST_RELATIONAL_NEQ, "!="}, {AST_RELATIONAL_LT, "<"},
    {AST_RELATIONAL_LEQ, "<="}, {AST_RELATIONAL_GT, ">"},   {AST_RELATIONAL_GEQ, ">="}};

std::optional<Expr> of_one(ASTNodeType_t type, Expr x) {
    switch (type) {
        case AST_FUNCTION_SINH: return hyperbolic(x, -1);
        case AST_FUNCTION_COSH: return hyperbolic(x, 1);
        case AST_FUNCTION_SECH: return 1.0 / hyperbolic(x, 1);
        case AST_FUNCTION_CSCH: return 1.0 / hyperbolic(x, -1);
        case AST_FUNCTION_COTH: return 1.0 / make(Op::tanh, x);
        case AST_FUNCTION_SEC: return 1.0 / make(Op::cos, x);
        case AST_FUNCTION_CSC: return 1.0 / make(Op::sin, x);
        case AST_FUNCTION_COT: return 1.0 / make(Op::tan, x);
        case AST_FUNCTION_ARCSINH: return make(Op::log, x + make(Op::sqrt, x * x + 1));
        case AST_FUNCTION_ARCCOSH: return make(Op::log, x + make(Op::sqrt, x * x + -1));
        case AST_FUNCTION_ARCTANH: return make(Op::log, (x + 1) / (1 - x)) * 0.5;
        case AST_FUNCTION_ARCSEC: return make(Op::acos, 1.0 / x);
        case AST_FUNCTION_ARCCSC: return make(Op::asin, 1.0 / x);
        case AST_FUNCTION_ARCCOT: return make(Op::atan, 1.0 / x);
        case AST_FUNCTION_ARCSECH: return of_one(AST_FUNCTION_ARCCOSH, 1.0 / x);
        case AST_FUNCTION_ARCCSCH: return of_one(AST_FUNCTION_ARCSINH, 1.0 / x);
        case AST_FUNCTION_ARCCOTH: return of_one(AST_FUNCTION_ARCTANH, 1.0 / x);
        case AST_FUNCTION_ROOT: return make(Op::sqrt, x);
        case AST_FUNCTION_LOG: return make(Op::log, x) * std::numbers::log10e;
        default: return std::nullopt;
    }
}

std::optional<Expr> of_two(ASTNodeType_t type, Expr a, Expr b) {
    switch (type) {
        case AST_FUNCTION_ROOT: return make(Op::pow, b, 1.0 / a);
        case AST_FUNCTION_LOG: return make(Op::log, b) / make(Op::log, a);
        case AST_FUNCTION_QUOTIENT: return truncated(a / b);
        case AST_FUNCTION_REM: return a - b * truncated(a / b);
        case AST_LOGICAL_XOR: return make(Op::not_equal, make(Op::logical_not, a), make(Op::logical_not, b));
        case AST_LOGICAL_IMPLIES: return make(Op::logical_or, make(Op::logical_not, a), b);
        default: return std::nullopt;
    }
}

/// Each value comes before its condition.
Expr choose_piece(SbmlArguments pieces, Graph& graph) {
    Expr result = pieces.size() % 2 == 1 ? pieces.back() : graph.constant(std::nan(""));
    for (std::size_t end = pieces.size() / 2 * 2; end > 0; end -= 2)
        result = select(pieces[end - 1], pieces[end - 2], result);
    return result;
}

/// libSBML's own expansion replaces one argument after another, so it confuses those that share a name with
/// another's value.
Expr call_own_function(const FunctionDefinition& function, SbmlArguments arguments, const SbmlSymbols& outer,
                       const Place& place, int depth) {
    if (function.getNumArguments() != arguments.size())
        throw InputError(place, "the function {} takes {} arguments. Give it as many.", function.getId(),
                         function.getNumArguments());
    SbmlSymbols inner = outer;
    inner.value_of = [&](const std::string& id) {
        for (unsigned at = 0; at < arguments.size(); ++at) {
            if (const char* name = function.getArgument(at)->getName(); name != nullptr && id == name)
                return arguments[at];
        }
        return outer.value_of(id);
    };
    // Each call counts towards the limit on the formula's size.
    outer.time.graph->constant(0);
    return translate_sbml(function.getBody(), inner, place, depth + 4);
}

}  // namespace

Expr translate_sbml(const ASTNode* node, const SbmlSymbols& symbols, const Place& place, int depth) {
    constexpr int deepest = 1000;
    Graph& graph = *symbols.time.graph;
    if (node == nullptr) throw InputError(place, "it has no formula. Give it one.");
    if (depth > deepest || graph.size() > 2'000'000)
        throw InputError(place, "its formula is too large. Split it among assignment rules.");
    const ASTNodeType_t type = node->getType();
    if (type == AST_NAME) return symbols.value_of(node->getName());
    if (type == AST_NAME_TIME) return symbols.time;
    if (type == AST_CONSTANT_PI) return graph.constant(std::numbers::pi);
    if (type == AST_CONSTANT_E) return graph.constant(std::numbers::e);
    if (node->isNumber() || node->isConstant()) return graph.constant(node->getValue());
    if (type == AST_FUNCTION_RATE_OF && node->getNumChildren() == 1 &&
        node->getChild(0)->getType() == AST_NAME)
        return symbols.rate_of(node->getChild(0)->getName());
    std::vector<Expr> arguments;
    arguments.reserve(node->getNumChildren());
    for (unsigned child = 0; child < node->getNumChildren(); ++child)
        arguments.push_back(translate_sbml(node->getChild(child), symbols, place, depth + 1));
    if (type == AST_FUNCTION && node->getName() != nullptr) {
        if (const FunctionDefinition* function = symbols.functions->get(node->getName()))
            return call_own_function(*function, arguments, symbols, place, depth);
    }
    if (arguments.empty() && (type == AST_PLUS || type == AST_TIMES))
        return graph.constant(type == AST_TIMES ? 1 : 0);
    if (sbml_names.contains(type)) return call_function(sbml_names.at(type), arguments, place);
    if (type == AST_FUNCTION_PIECEWISE) return choose_piece(arguments, graph);
    if (sbml_relations.contains(type) && arguments.size() > 1) {
        std::vector<Expr> links;
        for (std::size_t at = 1; at < arguments.size(); ++at)
            links.push_back(
                call_function(sbml_relations.at(type), std::span(arguments).subspan(at - 1, 2), place));
        return call_function("and", links, place);
    }
    const std::optional<Expr> result = arguments.size() == 1   ? of_one(type, arguments[0])
                                       : arguments.size() == 2 ? of_two(type, arguments[0], arguments[1])
                                                               : std::nullopt;
    if (result) return *result;
    throw InputError(place, "tecido cannot solve a model with \"{}\". Write the formula without it.",
                     type == AST_FUNCTION_DELAY   ? "delay"
                     : node->getName() == nullptr ? "?"
                                                  : node->getName());
}

}  // namespace tecido
