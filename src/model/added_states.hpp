#pragma once

// States that a case adds to a model's own.

#include "model/ode.hpp"

namespace tecido {

inline constexpr const char* pores_name = "electroporation.pores";

/// Adds the state of that name. `make_ode` gives it its equations.
void add_electroporation(Model& model);
/// The pores of DeBruin and Krassowska (1998), less those at physiological voltages, whose leak the model has
/// already.
void write_electroporation(Ode& ode, int pores);
/// Pores let V reach several hundred millivolts, where the time constants of some gates underflow. Beyond 300
/// mV, these therefore move as they do there. Without pores it changes nothing.
Function limit_gate_voltages(Function rates, const Ode& ode);

/// Adds a state that starts at 0 and that nothing reads. `rate` has the inputs of the model's graph, and is
/// in `unit` per ms.
void add_integral(Model& model, const Place& place, const Function& rate, const Unit& unit);

}  // namespace tecido
