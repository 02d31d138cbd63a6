#pragma once

// The passes that turn a model's rates into one time step, in the order in which the compiler runs them.

#include <optional>
#include <span>
#include <vector>

#include "codegen/integration_plan.hpp"
#include "codegen/voltage_table.hpp"
#include "expr/graph.hpp"

namespace tecido {

/// Computes c^n + K^n and c^n / K^n in units of K^n, where that is too large or too small for a float.
/// `inputs` are those of a typical cell.
Function rescale_powers(const Function& function, const CellInputs& layout, std::span<const double> inputs);

/// Stops the powers in denominators short of a float's overflow, so that x^n / (1 + x^n) is 1 and not NaN.
Function limit_powers(const Function& function, const CellInputs& layout, std::span<const double> inputs);

/// Makes removable 0/0 terms, such as (V - 15) / (exp((V - 15) / 13) - 1), finite and accurate on
/// and beside their root, in either precision.
///
/// `exp(u) - 1` becomes `expm1(u)`. Every term that vanishes at its root becomes a multiple of one
/// shared distance from that root, which is never exactly 0. Above and below the line the same
/// distance then cancels, wherever in the expression the two stand.
///
/// `fixed` has the value of each input that is the same throughout a run.
/// Without a membrane, the first state may be of any size, so only the zeros of exponents are moved.
Function repair_singularities(const Function& function, std::span<const std::optional<double>> fixed,
                              bool has_membrane = true);

/// Lets roots and fractional powers take a base that rounding has left just below 0, as 0.
Function forgive_rounding(const Function& function);

/// How a state's decay within a step is found.
enum class Decay {
    exact,
    rational  ///< of fourth order, and needs no exponential
};

/// The rate of an ion with instantaneous buffers: a flux, times the share of it that stays free. That share
/// depends on the ion alone.
struct BufferedRate {
    Expr flux;
    Expr free_share;
};

/// Writes a state's rate in that form, if it has it.
std::optional<BufferedRate> find_buffering(Function& rates, const CellInputs& layout, int state);

/// How well a step keeps the totals of ions.
enum class Totals {
    first_order,
    /// For a few more operations. The free share of a buffered ion is taken at the middle of the step, and an
    /// explicit state takes a flux as the stiff state at its other end does.
    second_order
};

/// The function that gives each state's change over one step, from the rates and a plan.
Function build_increments(const Function& rates, const CellInputs& layout, std::vector<StateUpdate> updates,
                          Decay decay = Decay::exact, Totals totals = Totals::first_order);

/// A function with some subexpressions replaced by new inputs, and the function that gives those.
struct SplitFunction {
    Function rest;
    Function removed;
};

/// In order, the nodes for which `removable` holds and that an output needs by way of no other such.
std::vector<NodeId> largest_removable(const Function& function, const std::vector<bool>& removable);

/// Replaces those nodes by inputs from `first_input` on.
SplitFunction split_off(const Function& function, const std::vector<bool>& removable, int first_input);

struct TabulatedFunction {
    SplitFunction parts;
    VoltageTable table;
};

/// Moves the costly subexpressions that depend on the voltage and on `fixed` inputs alone into a
/// table, whose columns become the inputs from `first_input` on.
TabulatedFunction tabulate(const Function& original, std::span<const std::optional<double>> fixed,
                           int first_input);

/// How many live nodes and outputs use each node.
std::vector<int> count_uses(const Function& function);

/// Trades divisions for products where that cannot overflow: a / (b / c), a / (k + b / c),
/// log(k / x), and quotients that share a denominator.
Function reduce_divisions(const Function& function);

/// Reorders each chain of products and quotients so that the factors for which `gathered` holds form
/// one subexpression, which can then be computed ahead or looked up.
Function gather_factors(const Function& function, const std::vector<bool>& gathered);

}  // namespace tecido
