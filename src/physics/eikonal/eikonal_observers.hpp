#pragma once

// What they are given must outlive them.

#include "physics/eikonal/eikonal_simulation.hpp"

namespace tecido {

/// Adds V at the probes, and the ECG, to the run's history. `columns` are the time's and the probes'.
std::shared_ptr<Observer> take_eikonal_traces(const PreparedEikonal& prepared,
                                              std::vector<std::string> columns);
/// `beats.csv`, with every beat of each probe.
std::shared_ptr<Observer> write_eikonal_beats(const PreparedEikonal& prepared);
/// `batch.csv`, with a row for each set.
std::shared_ptr<Observer> write_batch_table(const PreparedEikonal& prepared);

}  // namespace tecido
