#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace tecido {

/// The order of the inputs of a cell's functions: states, time, stimulus, step, parameters.
struct CellInputs {
    int states = 0;
    int parameters = 0;

    static constexpr int voltage = 0;                          ///< mV
    [[nodiscard]] int time() const { return states; }          ///< ms
    [[nodiscard]] int stimulus() const { return states + 1; }  ///< A/F; see Ode
    [[nodiscard]] int step() const { return states + 2; }      ///< ms
    [[nodiscard]] int parameter(int index) const { return states + 3 + index; }
    [[nodiscard]] int count() const { return parameter(parameters); }
};

/// A variable that the user sets or scales. Its value is an input, so that all values share a kernel. Of a
/// state, it is the initial value that is set.
struct Adjustment {
    enum class Kind { set, scale };

    int variable = 0;
    Kind kind = Kind::set;
};

struct OdeOptions {
    std::optional<int> voltage;   ///< found in the model if empty
    std::optional<int> stimulus;  ///< likewise
    std::vector<Adjustment> adjustments;
    std::vector<std::optional<int>> recorded;  ///< NaN is recorded for an empty one
    bool has_membrane = true;
    std::set<int> held;  ///< states that keep their initial values
};

/// A cell's differential equations with every variable written out, time in ms and the voltage,
/// which is the first state, in mV. The model's own stimulus is off, and the input `stimulus` takes its
/// place: it adds to dV/dt, and enters all other equations as the model's own would. Without a membrane, the
/// states keep the model's order and units, and there is no stimulus.
struct Ode {
    std::string source;
    bool has_membrane = true;
    CellInputs inputs;
    std::vector<int> state_variables;
    std::vector<std::string> state_names;
    std::vector<Adjustment> adjustments;  ///< one for each parameter
    std::set<int> held_states;            ///< whose rates are 0
    std::vector<int> integrals;           ///< the states that only measure the others

    Function rates;     ///< of the states, per ms
    Function initial;   ///< the states at time 0, from the parameters
    Function recorded;  ///< the variables asked for, in the model's units but for the voltage

    [[nodiscard]] bool holds_voltage() const {
        return has_membrane && held_states.contains(CellInputs::voltage);
    }

    /// All inputs for a cell at time 0.
    [[nodiscard]] std::vector<double> initial_inputs(std::span<const double> parameters = {}) const;
};

Ode make_ode(const Model& model, const OdeOptions& options = {});

/// The value of a variable that never changes, or the initial value of a state, in its own unit.
std::optional<double> constant_value(const Model& model, int variable);

/// The unit of a state in an Ode: the model's own, except that the voltage is in mV.
Unit state_unit(const Model& model, const Ode& ode, int state);

/// The state that is the membrane voltage, by annotation, label, unit, stimulus or name.
int find_voltage(const Model& model);

/// The variables that are the model's own stimulus, by annotation, label or name, or as terms of dV/dt
/// that depend on time and on no state. They are switched off.
std::vector<int> find_own_stimulus(const Model& model);

/// What else may stand for a current from outside, as inputs of the model's graph, the most specific first:
/// paced terms of dV/dt, the bound inputs, a variable that dV/dt equals, and dV/dt itself.
std::vector<int> find_current_inlets(const Model& model, int voltage);

}  // namespace tecido
