#include "support/kernels.hpp"

#include "codegen/printer.hpp"

namespace tecido::testing {

std::vector<std::vector<double>> run_compiled(Device& device, Precision precision, const Function& function,
                                              const std::vector<double>& x, const std::vector<double>& y) {
    const std::string body = print_function(
        function, [](int input) { return fmt::format("load(arguments.inputs[{}] + item * lanes)", input); },
        [](int index, const std::string& value) {
            return fmt::format("store(arguments.outputs + {} * arguments.size + item * lanes, {});", index,
                               value);
        });
    const UntypedKernel kernel = device.compile(fmt::format(R"(#include "device/kernels/dialect.hpp"
namespace tecido::kernel {{
struct Arguments {{ const Scalar* inputs[2]; Scalar* outputs; Offset size; }};
TECIDO_INLINE void apply(const Arguments& arguments, Index item) {{
{}}}
TECIDO_KERNEL(run, Arguments, apply)
}})",
                                                            body),
                                                precision)("run", 4 * sizeof(void*));

    const std::size_t size = (x.size() + 15) / 16 * 16;
    std::array inputs{ScalarArray(device, precision, size), ScalarArray(device, precision, size)};
    inputs[0].write(0, x);
    inputs[1].write(0, y);
    const ScalarArray outputs(device, precision, size * function.outputs.size());
    const struct {
        std::array<void*, 3> arrays;
        std::size_t size;
    } arguments{{inputs[0].data(), inputs[1].data(), outputs.data()}, size};
    kernel(&arguments, {static_cast<int>(size) / device.shape(precision).lanes});

    std::vector<std::vector<double>> results(function.outputs.size());
    for (std::size_t index = 0; index < results.size(); ++index)
        results[index] = outputs.read(index * size, x.size());
    return results;
}

CellKind kind_of(const Model& model) {
    CellKind kind{.ode = make_ode(model)};
    kind.inputs = kind.ode.initial_inputs();
    return kind;
}

CellProgram compile(const CellKind& kind, double step_ms, const CompilerOptions& options) {
    return compile_cell(kind, analyse_cell(kind, options), step_ms, options);
}

namespace {

double look_up(const VoltageTable::Column& column, double voltage_mV) {
    const double position = (voltage_mV + VoltageTable::reach_mV) * VoltageTable::rows_per_mV;
    const auto row = static_cast<std::size_t>(position);
    return column.values.at(row) + (position - std::floor(position)) * column.slopes[row];
}

}  // namespace

std::vector<double> increments_at(const CellProgram& program, std::vector<double> inputs) {
    inputs.insert(inputs.end(), program.uniforms.begin(), program.uniforms.end());
    for (int column = 0; column < std::ssize(program.table.columns); ++column) {
        inputs.push_back(look_up(program.table.columns[column], inputs[CellInputs::voltage]));
    }
    return evaluate(program.increments, inputs);
}

int count_operations(const Function& function, Op op) {
    const std::vector<bool> is_live = live_nodes(function.graph, function.outputs);
    int count = 0;
    for (NodeId id = 0; id < std::ssize(is_live); ++id)
        count += is_live[id] && function.graph[id].op == op ? 1 : 0;
    return count;
}

}  // namespace tecido::testing
