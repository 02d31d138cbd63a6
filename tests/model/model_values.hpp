#pragma once

#include "expr/interpreter.hpp"
#include "model/load.hpp"
#include "model/ode.hpp"

namespace tecido {

/// The rates per ms at time 0, the voltage's first.
inline std::vector<double> initial_rates(const Model& model) {
    const Ode ode = make_ode(model);
    return evaluate(ode.rates, ode.initial_inputs());
}

/// A variable's value at time 0, in the model's own unit.
inline double initial_value(const Model& model, std::string_view name) {
    const Ode ode = make_ode(model, {.recorded = {model.find(name, {})}});
    return evaluate(ode.recorded, ode.initial_inputs())[0];
}

}  // namespace tecido
