#pragma once

// The observers that any physics can use. What they are given must outlive them.

#include "run/observers/report.hpp"
#include "run/run.hpp"

namespace tecido {

/// The states and the recorded maps every `output.every`.
std::shared_ptr<Observer> write_frames(const PreparedCase& prepared);

/// The final maps with their pictures, and the other pictures that wait. It follows all that add to either.
std::shared_ptr<Observer> write_maps(const PreparedCase& prepared);

/// The maps of `output.bullseye` by AHA segment. It follows `write_maps`.
std::shared_ptr<Observer> write_bullseyes(const PreparedCase& prepared, const SpatialCase& settings);

/// `report.html`, with a film of any states.
std::shared_ptr<Observer> write_report(const PreparedCase& prepared, ReportNotes notes);

/// It comes last, so that a checkpoint has all that was observed at its time.
std::shared_ptr<Observer> write_checkpoints(const SpatialCase& settings);

}  // namespace tecido
