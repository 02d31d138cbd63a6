#pragma once

// What a solution says about the boundaries, and the lead fields of electrodes on them.

#include "physics/potential/potential_system.hpp"

namespace tecido {

struct Terminal {
    double area = 0;  ///< as `area_in_si` gives it
    double mean_potential_V = 0;
    double inflow = 0;   ///< the current into the domain, or the charge on the conductor
    double traffic = 0;  ///< the same with all parts counted as positive
};

/// By boundary.
std::vector<Terminal> measure_terminals(const PotentialSystem& system, std::size_t boundaries,
                                        const DeviceArray<double>& solution,
                                        const FacetConditions& conditions);

/// What the sources and the given fluxes bring in, and the same with all parts counted as positive.
std::array<double, 2> total_inflow(const PotentialSystem& system, const FacetConditions& conditions);

/// The conductance or the capacitance, if the boundaries are two terminals: two fixed potentials, or two
/// boundaries of which one or both are driven. There must be no sources.
std::optional<double> inflow_per_volt(std::span<const Boundary> boundaries,
                                      std::span<const Terminal> terminals);

/// The share of the flow that enters and does not leave.
double imbalance(std::span<const Terminal> terminals);

/// A point at which a fixed potential ends on a smooth side, if there is one.
std::optional<Point> find_open_rim(const PotentialSystem& system);

/// A unit current enters through a patch around an electrode, and leaves where the potential is fixed, or
/// else evenly through the boundary.
FacetConditions electrode_conditions(const PotentialSystem& system, const PotentialProbe& electrode);

}  // namespace tecido
