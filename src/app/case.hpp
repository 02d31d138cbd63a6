#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/setting.hpp"
#include "geometry/voxel_grid.hpp"
#include "physics/monodomain_plan.hpp"

namespace tecido {

/// A name that the user gave, and where.
struct Named {
    std::string name;
    Place place;
};

/// What a case says about a model's variable.
struct VariableSetting {
    enum class Kind { value, scale, initial };

    Kind kind = Kind::value;
    std::string variable;
    DimensionedField value;
};

struct ModelSettings {
    std::optional<Named> source;
    std::optional<Named> voltage;
    std::optional<Named> stimulus;
    std::vector<VariableSetting> variables;
};

/// Settings by key: "conductivity", "fibre", "sheet", "surface_to_volume" and "capacitance", each in
/// the units of Material.
using TissueSettings = std::map<std::string, std::vector<Field>>;

/// The settings of the whole tissue, or of a region in it.
struct Layer {
    std::string name;  ///< empty for the whole tissue
    Field where = 1.0;
    std::int64_t priority = 0;
    ModelSettings model;
    TissueSettings tissue;
};

struct Probe {
    std::string name;
    Point position_mm;
    Place place;
};

struct OutputSettings {
    double trace_every_ms = 0.1;
    std::optional<double> frame_every_ms;
    std::vector<Named> recorded;
    BeatSettings beats;
    bool maps = true;
    bool pictures = true;
};

/// A case, read and checked as far as it can be without its models and its geometry.
struct Case {
    std::string name;
    std::filesystem::path file;
    Setting settings;  ///< with defaults filled in and paths made absolute

    VoxelShape shape;
    Place spacing_place;
    Layer whole;
    std::vector<Layer> regions;
    std::vector<Stimulus> stimuli;
    double end_ms = 0;
    std::optional<double> step_ms;
    CompilerOptions compiler;
    std::optional<bool> voltage_tables;  ///< left to the device if empty
    std::vector<Probe> probes;
    OutputSettings output;
};

inline constexpr int case_format = 1;

/// `overrides` are the `KEY=VALUE` of `--set`.
Case load_case(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

/// Reads a case from its text. `file` names it in messages, and paths in it are relative to that.
Case parse_case(std::string_view text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides = {});

}  // namespace tecido
