#pragma once

#include "physics/eikonal/prepared_eikonal.hpp"

namespace tecido {

/// The sites of a case's `[scan]`, no two of which are closer than its spacing. Refuses too few or too many.
std::vector<Slot> choose_scanned_slots(const WavePlan& plan);

std::vector<MapStyle> list_scan_maps(const EikonalCase& settings);

/// `scan.csv` and those maps. The slots must outlive it.
std::shared_ptr<Observer> scan_leads(const PreparedEikonal& prepared, std::span<const Slot> slots);

}  // namespace tecido
