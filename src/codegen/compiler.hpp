#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/integration_plan.hpp"
#include "codegen/voltage_table.hpp"
#include "device/device.hpp"

namespace tecido {

/// The passes that can be switched off.
enum class Pass { constants, subexpressions, singularities, slow_states, divisions, tables };

struct CompilerOptions {
    Scheme scheme = Scheme::automatic;
    Precision precision = Precision::mixed;
    std::set<Pass> skipped;

    [[nodiscard]] bool runs(Pass pass) const { return !skipped.contains(pass); }
};

inline constexpr int most_states = 2000;

/// The cells that one kernel advances.
struct CellKind {
    Ode ode;
    /// The inputs of a typical cell at time 0.
    std::vector<double> inputs;
    /// The parameters that differ from cell to cell.
    std::vector<int> varying_parameters;
    /// Like `inputs`, for the cells in which those parameters are lowest and highest.
    std::vector<std::vector<double>> extreme_inputs;
    /// Whether any state but the voltage starts from other values than the typical cell's.
    bool initial_states_vary = false;
};

/// What the compiler learns about a kind of cell before a step is chosen.
struct CellAnalysis {
    Function rates;  ///< simplified and repaired
    Structure structure;
    Survey survey;
};

CellAnalysis analyse_cell(const CellKind& kind, const CompilerOptions& options);

/// One time step of a cell, ready to print.
///
/// A cell is a list of words: its states, the remainders of its compensated states, and its varying
/// parameters. The inputs of `increments` are those of CellInputs, the uniforms, and the columns.
struct CellProgram {
    CellInputs inputs;
    Precision precision = Precision::mixed;
    double substep_ms = 0;  ///< for an adaptive program, the longest that it may be given
    int substeps = 1;
    std::vector<StateUpdate> updates;
    SlowStates slow_states;
    /// For an adaptive program: the states whose error steers the step, and one over the size of each.
    std::vector<std::pair<int, double>> watched;
    std::vector<int> varying_parameters;

    Function increments;           ///< of the states over one sub-step
    std::vector<double> uniforms;  ///< what follows from the parameters that all cells share
    Function column_formulas;      ///< for voltages outside the table
    VoltageTable table;

    [[nodiscard]] int first_uniform() const { return inputs.count(); }
    [[nodiscard]] int first_column() const { return first_uniform() + static_cast<int>(uniforms.size()); }
    [[nodiscard]] int changing_words() const {
        return inputs.states + static_cast<int>(slow_states.compensated.size());
    }
    [[nodiscard]] int words() const { return changing_words() + static_cast<int>(varying_parameters.size()); }

    /// A digit for each state: the turn in which it is updated.
    [[nodiscard]] std::string turns() const;

    /// A cell's words, from its values in the order of CellInputs.
    [[nodiscard]] std::vector<double> words_from(std::span<const double> values) const;
    /// The reverse; `values` gives what the words do not hold.
    [[nodiscard]] std::vector<double> inputs_from(std::span<const double> words, std::vector<double> values,
                                                  double time_ms) const;
};

/// How many sub-steps the reaction needs in a step.
int count_substeps(const CellKind& kind, const CellAnalysis& analysis, double step_ms,
                   const CompilerOptions& options);

/// Splits a step into those sub-steps, and runs the passes.
CellProgram compile_cell(const CellKind& kind, const CellAnalysis& analysis, double step_ms,
                         const CompilerOptions& options);

/// The same with the step left as an input, for cells that each choose their own, up to `longest_ms`. If
/// they all keep to that one, `is_fixed` gives them just the method of a fixed step in tissue.
CellProgram compile_adaptive_cell(const CellKind& kind, const CellAnalysis& analysis, double longest_ms,
                                  const CompilerOptions& options, bool is_fixed = false);

/// An adaptive program with the words of another, so that both can advance the same cells.
CellProgram compile_long_cell(const CellKind& kind, const CellAnalysis& analysis, const CellProgram& other,
                              double longest_ms, const CompilerOptions& options);

/// For states that a caller steps. In place of increments the program gives each state's rate, per ms, and
/// then each state's rate of relaxation: minus the derivative of its rate by itself. Any further outputs of
/// the Ode's rates come last.
CellProgram compile_rates(const CellKind& kind, CompilerOptions options);

}  // namespace tecido
