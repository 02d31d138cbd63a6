#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "case/setting.hpp"

namespace tecido {

struct Model;
struct Provenance;

inline constexpr int case_format = 1;
/// Cases read the results of other runs, so they know this too.
inline constexpr int summary_format = 1;

/// The copy of its case that each run saves.
inline constexpr const char* saved_case_name = "case.toml";

/// A case's settings, of a format that this tecido knows.
struct CaseFile {
    std::string name;
    std::filesystem::path file;  ///< names it in messages, and paths in it are relative to this
    Setting settings;            ///< reading the case fills in defaults and makes paths absolute
    // Taken out of the settings, since a single run is of the case as written.
    std::optional<Setting> sweep;
    std::optional<Setting> fit;
    std::optional<Setting> induction;
    std::optional<Setting> trial;

    [[nodiscard]] const Setting& physics() const { return settings.members.at("physics"); }

    // Results that fix the defaults of the method, since this run continues them or is compared with them.
    std::optional<std::filesystem::path> resumed_folder;
    std::optional<std::filesystem::path> sibling_folder;

    /// Whichever of those it has.
    [[nodiscard]] const std::optional<std::filesystem::path>& earlier_folder() const {
        return resumed_folder ? resumed_folder : sibling_folder;
    }
    bool is_hybrid = false;  ///< its diffusion must then be implicit

    // Once the case has been read.
    std::shared_ptr<const Provenance> inputs;
    std::map<std::string, std::shared_ptr<const Model>> models;  ///< by their names or paths
};

/// `overrides` are the `KEY=VALUE` of `--set`.
CaseFile make_case_file(Setting settings, const std::filesystem::path& file,
                        const std::vector<std::string>& overrides = {});
CaseFile parse_case_file(std::string_view text, const std::filesystem::path& file,
                         const std::vector<std::string>& overrides = {});
CaseFile load_case_file(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

}  // namespace tecido
