#pragma once

#include <span>
#include <vector>

#include "expr/graph.hpp"

namespace tecido {

/// Evaluates a function in double precision, for a batch of input sets at a time.
///
/// It is the reference against which compiled code is tested.
class Interpreter {
public:
    Interpreter(const Function& function, int inputs, int batch = 1);

    /// The batch's values of one input. They stay as set from one run to the next.
    std::span<double> input(int index) { return row(index); }
    /// Gives the first inputs the same values throughout the batch.
    void set_inputs(std::span<const double> values);

    void run() { run(batch_); }
    void run(int count);

    std::span<const double> output(int index) { return row(outputs_[index]); }

private:
    struct Instruction {
        Op op;
        int result;
        std::array<int, 3> operands;
    };

    std::span<double> row(int index) {
        return {rows_.data() + static_cast<std::size_t>(index) * batch_, static_cast<std::size_t>(batch_)};
    }

    int batch_;
    std::vector<Instruction> instructions_;
    std::vector<int> outputs_;
    std::vector<double> rows_;
};

/// The value of every node for one set of inputs; `as_floats` rounds each to single precision.
std::vector<double> evaluate_nodes(const Graph& graph, std::span<const double> inputs,
                                   bool as_floats = false);

/// The outputs for one set of inputs.
std::vector<double> evaluate(const Function& function, std::span<const double> inputs = {});

}  // namespace tecido
