#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/inputs.hpp"
#include "case/case.hpp"

namespace tecido {

/// The Python package writes a case's arrays into a folder whose name starts so.
inline constexpr std::string_view array_prefix = "tecido-arrays-";

/// A key whose value differs between two cases. A text is empty where the case lacks the key.
struct Change {
    std::string key;
    std::string was;
    std::string now;
};

/// A run that went on from the checkpoint in another folder.
struct Branch {
    std::string from;
    double at_ms = 0;
    std::vector<Change> changes;
};

/// All that a run's results follow from.
struct Provenance {
    std::string version;
    Setting settings;  ///< with the defaults filled in and the definitions written out
    /// Unknown for a checkpoint of format 1.
    std::optional<std::vector<InputRecord>> files;
    /// The states of each model file with their initial values, by the key that names it.
    std::map<std::string, std::map<std::string, std::string>> model_states;
    /// Those that set parameters on which only initial values depend.
    std::set<std::string> initial_parameter_keys;
    /// The last settings of the probes and electrodes of earlier runs, whose traces are still kept.
    Setting former_sensors;
    std::vector<Branch> branches;  ///< the earliest first

    /// The first start of each stimulus whose pulses count from an expression, which only the geometry tells.
    std::map<std::string, double> first_starts_ms;

    /// One checksum of the files that each key names, by the key.
    [[nodiscard]] std::map<std::string, std::string> checksums() const;
};

/// The last step in reading a case. It reads the models of the layers, while `log` still lists the files.
void record_inputs(CaseFile& source, InputLog& log, const Layer& whole, std::span<const Layer> regions = {},
                   std::map<std::string, double> first_starts_ms = {});

/// Replaces each name from `[define]` in the expressions by its definition.
Setting write_out_definitions(Setting settings);

}  // namespace tecido
