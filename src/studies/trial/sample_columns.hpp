#pragma once

#include "formats/tables/table_reader.hpp"
#include "studies/trial/drug_tables.hpp"

namespace tecido {

/// The samples of a table, by its rows.
struct SampleRows {
    std::map<std::string, std::vector<Drug::Hill>> blocks;
    std::vector<Drug::Binding> bindings;  ///< with NaN in a row that has none
    std::set<std::size_t> columns;        ///< that they were read from
};

/// A heading may end in its unit, whose letter case is not to be trusted. An IC50's may have the `usual` one.
double nM_per_unit(const TextTable& table, std::size_t column, std::optional<double> usual);

/// Reads the Hill curves, and any dynamic binding. Unless `is_nM_usual`, each IC50 needs a unit.
SampleRows read_samples(const TextTable& table, bool is_nM_usual);
std::vector<Drug::Binding> read_bindings(const TextTable& table);

}  // namespace tecido
