#pragma once

// What they are given must outlive them.

#include "physics/cardiac/cardiac_simulation.hpp"

namespace tecido {

/// `beats.csv`, with every beat of each probe.
std::shared_ptr<Observer> write_beat_table(const PreparedTissue& prepared);

/// The maps of beats, but for the mapped beat's activation time and APD90.
std::vector<MapStyle> beat_map_styles(const CardiacCase& settings, std::span<const Unit> recorded_units);
/// Adds those at the end, and gives the statistics of all by region. The zones are of the user's nodes.
std::shared_ptr<Observer> map_beats(const PreparedCase& prepared, const CardiacCase& settings,
                                    const Zones& zones);
/// Adds the conduction velocities of one beat, from its times by the user's slots.
void add_velocity_maps(const Anatomy& anatomy, const Geometry& geometry, const MappedBeat& beat,
                       std::span<const double> times_ms, std::vector<SlotField>& maps);

/// `activation` and `probes` of a summary. `value_at` is collective, and gives a map at one of the user's
/// slots.
void summarise_wave(const PreparedCase& prepared, const CardiacCase& settings, const BeatMaps::Totals& totals,
                    std::int64_t nodes_with_cells,
                    const std::function<double(const char* map, Slot slot)>& value_at, Summary& summary);

/// Once the run is over, goes on from its state with the pulses of `[restitution]`.
std::shared_ptr<Observer> measure_restitution(const PreparedTissue& prepared);

}  // namespace tecido
