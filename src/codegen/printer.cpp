#include "codegen/printer.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tecido {

namespace {

/// Formats of operations; {0} and {1} stand for operands.
const std::map<Op, std::string_view> spellings = {
    {Op::negate, "-{0}"},           {Op::exp, "exp({0})"},
    {Op::expm1, "expm1({0})"},      {Op::exprel, "exprel({0})"},
    {Op::nonzero, "nonzero({0})"},  {Op::log, "log({0})"},
    {Op::sqrt, "sqrt({0})"},        {Op::sin, "sin({0})"},
    {Op::cos, "cos({0})"},          {Op::tan, "tan({0})"},
    {Op::asin, "asin({0})"},        {Op::acos, "acos({0})"},
    {Op::atan, "atan({0})"},        {Op::tanh, "tanh({0})"},
    {Op::floor, "floor({0})"},      {Op::abs, "abs({0})"},
    {Op::logical_not, "!{0}"},      {Op::add, "{0} + {1}"},
    {Op::subtract, "{0} - {1}"},    {Op::multiply, "{0} * {1}"},
    {Op::divide, "{0} / {1}"},      {Op::pow, "pow({0}, {1})"},
    {Op::atan2, "atan2({0}, {1})"}, {Op::min, "min({0}, {1})"},
    {Op::max, "max({0}, {1})"},     {Op::less, "{0} < {1}"},
    {Op::less_equal, "{0} <= {1}"}, {Op::equal, "{0} == {1}"},
    {Op::not_equal, "{0} != {1}"},  {Op::logical_and, "{0} & {1}"},
    {Op::logical_or, "{0} | {1}"},  {Op::select, "select({0}, {1}, {2})"},
};

std::string print_number(double value) {
    if (std::isnan(value)) return "splat(not_a_number)";
    if (std::isinf(value)) return value > 0 ? "splat(infinity)" : "splat(-infinity)";
    const std::string digits = fmt::format("{}", value);
    return fmt::format("splat({}{})", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "");
}

bool takes_condition(Op op, int position) {
    return op == Op::logical_not || op == Op::logical_and || op == Op::logical_or ||
           (op == Op::select && position == 0);
}

using InputNames = std::function<std::string(int)>;

// Inputs are named where they are used, not copied first, so that a CPU reads them from memory there.
std::string print_operand(const Graph& graph, NodeId id, bool as_condition, const InputNames& input) {
    const Node& node = graph[id];
    std::string name = node.op == Op::constant ? print_number(node.value)
                       : node.op == Op::input  ? input(node.input)
                                               : fmt::format("t{}", id);
    if (is_condition(node.op) == as_condition) return name;
    return as_condition ? fmt::format("({} != splat(0))", name)
                        : fmt::format("select({}, splat(1), splat(0))", name);
}

std::string print_operation(const Graph& graph, const Node& node, const InputNames& input) {
    std::array<std::string, 3> operands;
    for (int position = 0; position < arity(node.op); ++position) {
        operands[position] =
            print_operand(graph, node.args[position], takes_condition(node.op, position), input);
    }
    // A fixed fractional power has none of the special cases of a general one.
    if (const Node& exponent = graph[node.args[1]];
        node.op == Op::pow && exponent.op == Op::constant && exponent.value != std::floor(exponent.value)) {
        return fmt::format("exp({} * log({}))", operands[1], operands[0]);
    }
    return fmt::format(fmt::runtime(spellings.at(node.op)), operands[0], operands[1], operands[2]);
}

int position_in(const std::vector<int>& list, int item) {
    return static_cast<int>(std::ranges::find(list, item) - list.begin());
}

std::string print_input(const CellProgram& program, int input) {
    const CellInputs& layout = program.inputs;
    if (input < layout.states) return fmt::format("word[{}]", input);
    if (input == layout.time()) return "time_ms";
    if (input == layout.step()) return "step_ms";
    if (input == layout.stimulus()) return "stimulus";
    if (input >= program.first_column()) return fmt::format("column[{}]", input - program.first_column());
    if (input >= program.first_uniform())
        return fmt::format("uniform(data, {})", input - program.first_uniform());
    return fmt::format("word[{}]", program.changing_words() +
                                       position_in(program.varying_parameters, input - layout.parameter(0)));
}

std::string print_table(const CellProgram& program, const VectorShape& shape) {
    const std::string formulas = print_function(
        program.column_formulas,
        [&](int input) { return input == CellInputs::voltage ? "voltage" : print_input(program, input); },
        [](int index, const std::string& value) { return fmt::format("column[{}] = {};", index, value); });
    return fmt::format(
        "    static constexpr int table_reach_mV = {}, table_rows_per_mV = {}, used_columns = {}, "
        "padded_columns = {};\n"
        "    TECIDO_INLINE static void columns(Real voltage, const CellData& data, Real* column) {{\n{}    "
        "}}\n",
        VoltageTable::reach_mV, VoltageTable::rows_per_mV, program.table.columns.size(),
        program.table.padded_columns(shape.table_group), formulas);
}

std::string print_watched(const CellProgram& program) {
    if (program.watched.empty()) return "";
    std::string body;
    for (std::size_t index = 0; index < program.watched.size(); ++index) {
        body += fmt::format("        value[{}] = word[{}] * {};\n", index, program.watched[index].first,
                            print_number(program.watched[index].second));
    }
    return fmt::format(
        "    static constexpr int watch_capacity = {0};\n    TECIDO_INLINE static int watched() {{ return "
        "{0}; }}\n"
        "    template <class Words>\n    TECIDO_INLINE static void watch(Words& word, Real* value) {{\n{1}   "
        " }}\n",
        program.watched.size(), body);
}

}  // namespace

std::string print_function(const Function& function, const std::function<std::string(int)>& input,
                           const std::function<std::string(int, const std::string&)>& output) {
    const Function compact = extract(function.graph, function.outputs);
    std::string text;
    for (NodeId id = 0; id < compact.graph.size(); ++id) {
        const Node& node = compact.graph[id];
        if (arity(node.op) == 0) continue;
        text += fmt::format("        const {} t{} = {};\n", is_condition(node.op) ? "Mask" : "Real", id,
                            print_operation(compact.graph, node, input));
    }
    // An output's statement may change an input, so all results are taken first.
    std::string statements;
    for (int index = 0; index < std::ssize(compact.outputs); ++index) {
        text += fmt::format("        const Real result{} = {};\n", index,
                            print_operand(compact.graph, compact.outputs[index], false, input));
        statements += fmt::format("        {}\n", output(index, fmt::format("result{}", index)));
    }
    return text + statements;
}

std::string print_rates(const CellProgram& program, const Function& function) {
    return print_function(
        function, [&](int input) { return print_input(program, input); },
        [](int index, const std::string& value) { return fmt::format("output[{}] = {};", index, value); });
}

std::string print_cell(const CellProgram& program, const VectorShape& shape) {
    const bool has_table = !program.table.columns.empty();
    const std::string body = print_function(
        program.increments, [&](int input) { return print_input(program, input); },
        [&](int state, const std::string& increment) {
            const SlowStates& slow = program.slow_states;
            if (const int extra = position_in(slow.compensated, state);
                extra < std::ssize(slow.compensated)) {
                return fmt::format("add_compensated(word[{}], word[{}], {});", state,
                                   program.inputs.states + extra, increment);
            }
            if (position_in(slow.dithered, state) < std::ssize(slow.dithered)) {
                return fmt::format("add_dithered(word[{}], {}, dither);", state, increment);
            }
            return fmt::format("word[{}] += {};", state, increment);
        });
    return fmt::format(
        R"(struct Cell {{
    static constexpr int capacity = {0};
    TECIDO_INLINE static int words() {{ return {0}; }}
    TECIDO_INLINE static int changing_words() {{ return {1}; }}
    TECIDO_INLINE static int states() {{ return {2}; }}
    TECIDO_INLINE static int substeps() {{ return {3}; }}
    TECIDO_INLINE static double substep_ms() {{ return {4}; }}
    TECIDO_INLINE static int turn(int state) {{ return "{8}"[state] - '0'; }}
{5}    template <class Words>
    TECIDO_INLINE static void step(Words& word, Real time_ms, Real step_ms, Real stimulus, Real dither, const CellData& data) {{
{6}{7}    }}
}};
)",
        program.words(), program.changing_words(), program.inputs.states, program.substeps,
        program.substep_ms, (has_table ? print_table(program, shape) : "") + print_watched(program),
        has_table ? "        Real column[padded_columns];\n        look_up<Cell>(word[0], data, column);\n"
                  : "",
        body, program.turns());
}

}  // namespace tecido
