#pragma once

// Recorded ECGs: tables, and records in PhysioNet's WFDB format.

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"

namespace tecido {

struct RecordedEcg {
    /// Whatever follows is left out.
    static constexpr double longest_ms = 60'000;

    std::string file;
    std::vector<double> times_ms;                         ///< rising
    std::map<std::string, std::vector<double>> leads_mV;  ///< by the names that were asked for
    std::vector<std::string> headings;                    ///< of all its signals, for messages
};

/// Reads those of some leads that a file has, or that follow from its other limb leads. A table without times
/// needs a rate.
RecordedEcg read_ecg(const std::filesystem::path& path, const Place& named_at,
                     std::span<const std::string> leads, std::optional<double> rate_Hz);

// For the readers of each format.

/// The one of some leads that a heading such as "Lead aVF", "v1_uV" or "DII" names.
std::optional<std::string> lead_named(std::string_view heading, std::span<const std::string> leads);
RecordedEcg read_ecg_table(const std::filesystem::path& path, const Place& named_at,
                           std::span<const std::string> leads, std::optional<double> rate_Hz);
RecordedEcg read_wfdb(const std::filesystem::path& header, const Place& named_at,
                      std::span<const std::string> leads);

}  // namespace tecido
