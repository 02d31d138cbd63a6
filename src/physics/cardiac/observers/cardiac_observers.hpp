#pragma once

// What they are given must outlive them.

#include "physics/cardiac/cardiac_simulation.hpp"

namespace tecido {

struct TissueGraph;
class VoltageRecord;

std::vector<MapStyle> list_maps(const CardiacCase& settings, std::span<const Unit> recorded_units);

/// The tables of the probes and the ECG, and the frames. Ahead of them is the
/// observer that `take_rows` makes for a history with some columns, which are the time's and the probes'.
Observers write_traces(
    const PreparedCase& prepared, const CardiacCase& settings,
    const std::function<std::shared_ptr<Observer>(std::vector<std::string> columns)>& take_rows);
/// The files that describe the geometry itself.
std::shared_ptr<Observer> write_geometry_files(const CardiacCase& settings);

/// Samples the probes and the ECG into the run's history. `columns` are the time's and the probes'.
std::shared_ptr<Observer> take_traces(const PreparedTissue& prepared, std::vector<std::string> columns);
/// The same rows, for a run without a folder. It may be started again, at another time.
std::shared_ptr<Observer> keep_traces(const PreparedTissue& prepared, std::vector<std::vector<double>>& rows);

/// In a history, the ECG's channels and then its leads follow the probes.
std::vector<std::string> ecg_columns(const EcgSettings& settings);
bool is_ecg_column(const std::string& name);
/// Gives a row that ends with the channels its leads.
void add_leads(const EcgSettings& settings, std::vector<double>& row);
/// `ecg.csv`, with the leads ahead of the channels, and the intervals of each. The channels start at
/// `first_place`.
std::shared_ptr<Observer> write_ecg(const CardiacCase& settings, std::size_t first_place);

/// Keeps V as the run goes, and at its end writes what that shows of re-entry.
std::shared_ptr<Observer> watch_reentry(const PreparedTissue& prepared);
std::vector<MapStyle> reentry_maps();
/// The first sample says which of the user's nodes have cells.
TissueGraph graph_of(const PreparedTissue& prepared, const VoltageRecord& record);

}  // namespace tecido
