#include "physics/species/species_kernels.hpp"

#include "codegen/printer.hpp"
#include "expr/interpreter.hpp"
#include "linalg/sparse/portable_operator.hpp"
#include "physics/species/kernels/species_implicit.hpp"
#include "physics/species/linearisation.hpp"

namespace tecido {

namespace {

using kernel::Real;

/// The reactions, the solution of a node's implicit equations, and then each formula.
std::vector<Function> split_program(const SpeciesPlan& plan, bool is_implicit) {
    const Graph& graph = plan.program.increments.graph;
    const std::span<const NodeId> outputs = plan.program.increments.outputs;
    const std::size_t own = 2 * static_cast<std::size_t>(plan.species());
    std::vector<Function> functions = {extract(graph, outputs.first(own)),
                                       is_implicit ? write_node_solution(plan.program) : Function()};
    for (const NodeId& formula : outputs.subspan(own)) functions.push_back(extract(graph, {&formula, 1}));
    return functions;
}

/// Takes the place of the generated species on machines without a compiler.
struct InterpretedSpecies {
    static inline thread_local const SpeciesPlan* plan = nullptr;
    static inline thread_local Interpreter* interpreters = nullptr;

    static constexpr int capacity = most_species_words;
    static constexpr int flow_capacity = kernel::most_flows;
    static constexpr bool has_negative_weights = true;
    static int count() { return plan->species(); }
    static int parameters() { return static_cast<int>(plan->program.varying_parameters.size()); }
    static int recorded() { return plan->problem.recorded; }
    static int flows() { return static_cast<int>(plan->flows.size()); }
    static int links() { return static_cast<int>(plan->links.size()); }
    static int slope_rows() { return plan->slope_rows; }
    static kernel::Flow flow(int index) { return plan->flows[index]; }
    static int mask_row(int species) { return plan->mask_rows[species]; }
    static double growth_per_ms(int species) { return plan->growth_per_ms[species]; }

    static void react(const Real* word, Real time_ms, const kernel::CellData& /*data*/, Real* output) {
        run(interpreters[0], word, time_ms, output, 2 * count());
    }
    static void solve(const Real* word, Real time_ms, const kernel::CellData& /*data*/, const Real* column,
                      Real* output) {
        for (int index = 0; index < 2 * count(); ++index)
            kernel::store(interpreters[1].input(plan->program.first_column() + index).data(), column[index]);
        run(interpreters[1], word, time_ms, output, count());
    }
    static Real formula(int index, const Real* word, Real time_ms, const kernel::CellData& /*data*/) {
        Real value;
        run(interpreters[2 + index], word, time_ms, &value, 1);
        return value;
    }

    [[gnu::noinline]] static void run(Interpreter& interpreter, const Real* word, Real time_ms, Real* output,
                                      int outputs) {
        const CellInputs& layout = plan->program.inputs;
        for (int index = 0; index < count() + parameters(); ++index) {
            const int input =
                index < count() ? index : layout.parameter(plan->program.varying_parameters[index - count()]);
            kernel::store(interpreter.input(input).data(), word[index]);
        }
        kernel::store(interpreter.input(layout.time()).data(), time_ms);
        interpreter.run();
        for (int index = 0; index < outputs; ++index)
            output[index] = kernel::load(interpreter.output(index).data());
    }
};

/// An expression of `index` that gives each value, and `usual` for all others.
template <class Value>
std::string print_choice(const std::vector<Value>& values, const Value& usual) {
    std::string text;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (values[index] != usual) text += fmt::format("index == {} ? {} : ", index, values[index]);
    }
    return fmt::format("{}{}", text, usual);
}

std::string print_species(const SpeciesPlan& plan, const std::vector<Function>& functions) {
    std::vector<std::string> flows;
    flows.reserve(plan.flows.size());
    for (const kernel::Flow& flow : plan.flows)
        flows.push_back(fmt::format("Flow{{Flow::{}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}",
                                    std::array{"diffusion", "taxis", "carriage"}.at(flow.kind), flow.species,
                                    flow.attractant, flow.field, flow.formula, flow.sign, flow.links,
                                    flow.slopes, flow.is_fitted, flow.ends_drift));
    std::string formulas;
    for (std::size_t index = 2; index < functions.size(); ++index)
        formulas += fmt::format("        if (index == {}) {{\n{}        }}\n", index - 2,
                                print_rates(plan.program, functions[index]));
    return fmt::format(
        R"(struct Species {{
    static constexpr int capacity = {words}, flow_capacity = {flow_count} + 1;
    static constexpr bool has_negative_weights = {negative};
    TECIDO_INLINE static int count() {{ return {count}; }}
    TECIDO_INLINE static int parameters() {{ return capacity - count(); }}
    TECIDO_INLINE static int recorded() {{ return {recorded}; }}
    TECIDO_INLINE static int flows() {{ return {flow_count}; }}
    TECIDO_INLINE static int links() {{ return {links}; }}
    TECIDO_INLINE static int slope_rows() {{ return {slope_rows}; }}
    TECIDO_INLINE static Flow flow(int index) {{ return {flows}; }}
    TECIDO_INLINE static int mask_row(int index) {{ return {mask_rows}; }}
    TECIDO_INLINE static double growth_per_ms(int index) {{ return {growth}; }}
    TECIDO_INLINE static void react(const Real* word, Real time_ms, const CellData& data, Real* output) {{
{rates}    }}
    TECIDO_INLINE static void solve(const Real* word, Real time_ms, const CellData& data, const Real* column, Real* output) {{
{solution}    }}
    TECIDO_INLINE static Real formula(int index, const Real* word, Real time_ms, const CellData& data) {{
        Real output[1] = {{}};
{formulas}        return output[0];
    }}
}};
)",
        fmt::arg("words", plan.program.words()), fmt::arg("flow_count", plan.flows.size()),
        fmt::arg("negative", plan.has_negative_weights), fmt::arg("count", plan.species()),
        fmt::arg("recorded", plan.problem.recorded), fmt::arg("links", plan.links.size()),
        fmt::arg("slope_rows", plan.slope_rows),
        fmt::arg("flows", print_choice<std::string>(flows, "Flow{}")),
        fmt::arg("mask_rows", print_choice(plan.mask_rows, 0)),
        fmt::arg("growth", print_choice(plan.growth_per_ms, 0.0)),
        fmt::arg("rates", print_rates(plan.program, functions[0])),
        fmt::arg("solution", print_rates(plan.program, functions[1])), fmt::arg("formulas", formulas));
}

RunTimeType species_with(const SpeciesPlan& plan, bool is_implicit) {
    const std::vector<Function> functions = split_program(plan, is_implicit);
    const auto set_up = [&plan, functions](const HostWork& work) -> HostWork {
        std::vector<Interpreter> prototypes;
        prototypes.reserve(functions.size());
        for (const Function& function : functions)
            prototypes.emplace_back(function, plan.program.first_column() + 2 * plan.species(), kernel::lanes)
                .set_inputs(plan.typical_inputs);
        return [work, prototypes, &plan](const void* arguments, int begin, int end, double* sums) {
            std::vector<Interpreter> interpreters = prototypes;
            InterpretedSpecies::plan = &plan;
            InterpretedSpecies::interpreters = interpreters.data();
            work(arguments, begin, end, sums);
            InterpretedSpecies::interpreters = nullptr;
        };
    };
    // This pass of g++ 12, which only speeds up the reading of sparse rows, crashes on some models.
    const char* safeguard = R"(#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC optimize("no-tree-slp-vectorize")
#endif
)";
    return {"Species", print_species(plan, functions) + safeguard, set_up};
}

}  // namespace

SpeciesKernels::SpeciesKernels(const SpeciesPlan& plan, Stepping stepping)
    : KernelModule(
          {"device/kernels/arrays.hpp", "physics/species/kernels/species_implicit.hpp"},
          {species_with(plan, stepping == Stepping::implicit_steps), operator_with(plan.links[0].arms)},
          {{"TECIDO_CELL_WORDS", plan.program.words() + static_cast<int>(plan.flows.size())},
           {"TECIDO_SEGMENT_WIDTH", plan.links[0].segment_width}}) {
    using Species = InterpretedSpecies;
    using Operator = AnyOperator;
    if (plan.slope_rows > 0)
        limit_slopes = TECIDO_ADD_KERNEL(limit_slopes, SpeciesArguments, limit_slopes<Species, Operator>);
    if (stepping == Stepping::implicit_steps) return;
    if (plan.problem.recorded > 0)
        record_variables = TECIDO_ADD_KERNEL(record_variables, SpeciesArguments, record_variables<Species>);
    stage = stepping == Stepping::euler
                ? TECIDO_ADD_KERNEL(stage, SpeciesArguments, species_stage<Species, Operator, true>)
                : TECIDO_ADD_KERNEL(stage, SpeciesArguments, species_stage<Species, Operator, false>);
}

ImplicitSpeciesKernels::ImplicitSpeciesKernels(const SpeciesPlan& plan)
    : SpeciesKernels(plan, Stepping::implicit_steps) {
    using Species = InterpretedSpecies;
    using Operator = AnyOperator;
    weigh_rates = TECIDO_ADD_KERNEL(weigh_rates, LinearisedArguments, weigh_rates<Species, Operator>);
    solve_nodes = TECIDO_ADD_KERNEL(solve_nodes, LinearisedArguments, solve_nodes<Species, Operator>);
    subtract_inflows =
        TECIDO_ADD_KERNEL(subtract_inflows, LinearisedArguments, subtract_inflows<Species, Operator>);
    add_to_start = TECIDO_ADD_KERNEL(add_to_start, LinearisedArguments, add_to_start<Species>);
    list_links = TECIDO_ADD_KERNEL(list_links, LinkListArguments, list_links<Species, Operator>);
}

}  // namespace tecido
