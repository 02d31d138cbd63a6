#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/error.hpp"

namespace tecido {

/// Of torsade de pointes, in the order of FDA's numbers.
inline constexpr std::array<const char*, 3> risk_names = {"low", "intermediate", "high"};
/// Of dynamic binding to hERG, as the tables and the ORd-CiPA model name them (Li et al. 2017).
inline constexpr std::array<const char*, 5> binding_names = {"Kmax", "Ku", "n", "halfmax", "Vhalf"};

/// A drug, with samples of what is uncertain about it.
struct Drug {
    struct Hill {
        double ic50_nM;  ///< NaN if it does not block
        double coefficient;
    };
    using Binding = std::array<double, binding_names.size()>;

    std::string name;
    double cmax_nM = 0;
    std::optional<int> known_risk;
    bool is_for_training = true;

    // Each list has a single sample, or at least as many as the drug.
    std::map<std::string, std::vector<Hill>> blocks;  ///< by the channel, in lower case
    std::vector<Binding> bindings;                    ///< or none
    std::size_t samples = 0;

    /// The share of a channel's current that is left.
    [[nodiscard]] double unblocked(const std::string& channel, std::size_t sample,
                                   double concentration_nM) const;
};

/// The usual name of a channel, in lower case, as "ical" is of "Cav1.2".
std::string channel_of(std::string_view name);

struct NamedFile {
    std::filesystem::path path;
    Place named_at;
};

/// Samples are rows of the list itself, or else of the tables in a drug's own folder within `samples`. A drug
/// that has none is left out, with a warning.
std::vector<Drug> read_drugs(const NamedFile& list, const std::optional<NamedFile>& samples);

}  // namespace tecido
