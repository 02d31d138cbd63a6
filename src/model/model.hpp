#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "expr/graph.hpp"

namespace tecido {

struct Variable {
    std::string name;  ///< "component.variable"
    int line = 0;
    std::string file;
    Unit unit;
    std::string description;

    /// Its value, or for a state its rate in `unit` per the unit of the model's time.
    std::optional<NodeId> definition;
    std::optional<NodeId> initial;  ///< states alone have one
    std::optional<int> copy_of;     ///< the variable that a CellML connection takes it from

    std::set<std::string> labels;  ///< Myokit labels and CellML annotations
    std::string binding;           ///< the input that a simulator supplies, such as "pace"
    bool is_integral = false;      ///< a state that only measures the others

    [[nodiscard]] bool is_state() const { return initial.has_value(); }
    [[nodiscard]] Place place() const { return {file, line, name}; }
};

/// A model as its file gives it, in the file's own units, whatever the format.
struct Model {
    std::string source;  ///< the file, or the built-in name
    std::map<std::string, std::string> metadata;
    std::vector<Variable> variables;
    std::optional<int> time;

    /// Its inputs are the values and rates of the variables.
    Graph graph;

    Expr value_of(int variable) { return graph.input(2 * variable); }
    Expr rate_of(int variable) { return graph.input(2 * variable + 1); }
    static int variable_of(int input) { return input / 2; }
    static bool is_rate(int input) { return input % 2 == 1; }

    /// The variable with this full name, or else with this last part or label if only one has it.
    /// A copy gives its original. `place` is who asks.
    [[nodiscard]] int find(std::string_view name, const Place& place) const;
    /// Whether any variable answers to this name.
    [[nodiscard]] bool has(std::string_view name) const;

    /// The variables that a variable's definition names.
    [[nodiscard]] std::vector<int> named_by(int variable) const;

    /// Whether `test` holds for a variable or for any that its value depends on.
    [[nodiscard]] bool depends_on(int variable, const std::function<bool(const Variable&)>& test) const;

    /// Whether a variable is, or depends on, a state, the time or a bound input.
    [[nodiscard]] bool varies(int variable) const;
};

/// The entry of `Model::metadata` with the unit that its format assumes, if its time has none.
inline constexpr const char* usual_time_unit_key = "usual_time_unit";

/// A model of more operations than this is refused, so that a bad file cannot exhaust memory.
inline constexpr NodeId largest_model_nodes = 2'000'000;

}  // namespace tecido
