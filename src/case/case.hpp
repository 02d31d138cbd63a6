#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "case/anatomy/anatomy.hpp"
#include "case/case_file.hpp"
#include "case/method.hpp"
#include "expr/field_reader.hpp"
#include "formats/vtk/vtk_format.hpp"
#include "render/pictures/map_picture.hpp"
#include "render/pictures/map_views.hpp"

namespace tecido {

/// A name that the user gave, and where.
struct Named {
    std::string name;
    Place place;
};

template <class Item>
std::vector<std::string> names_of(const std::vector<Item>& list) {
    std::vector<std::string> names;
    names.reserve(list.size());
    for (const Item& item : list) names.push_back(item.name);
    return names;
}

/// What a case says about a model's variable.
struct VariableSetting {
    enum class Kind { value, scale, initial, block, dose };

    Kind kind = Kind::value;
    std::string variable;
    DimensionedField value;

    /// A block has a variable, and an IC50 as its value. A dose has a concentration, and no variable.
    std::string drug;
    double hill = 1;
};

/// The tables that hold such settings.
inline constexpr std::array<std::pair<const char*, VariableSetting::Kind>, 3> variable_tables = {
    {{"parameters", VariableSetting::Kind::value},
     {"scale", VariableSetting::Kind::scale},
     {"initial", VariableSetting::Kind::initial}}};

struct ModelSettings {
    std::optional<Named> source;
    std::optional<Named> voltage;
    std::optional<Named> stimulus;
    std::optional<std::pair<Unit, Place>> time_unit;  ///< of the file that `source` names
    std::optional<std::vector<Named>> held;           ///< states that keep their initial values
    std::vector<VariableSetting> variables;
    std::optional<Place> electroporation;  ///< of the key that switches it on, for all models
};

/// The settings of `[tissue]` or `[network]` by key, each in the units of Material. A region's
/// "bath" is its conductivity, or empty where it says that there is none. "scar" has no values, and marks
/// where a bidomain conducts only outside the cells.
using TissueSettings = std::map<std::string, std::vector<Field>>;

/// What a case says about how a species moves, or where it is held.
struct SpeciesSetting {
    enum class Kind { diffusion, chemotaxis, fixed, velocity };

    Kind kind = Kind::diffusion;
    Named species;
    std::vector<DimensionedField> values;  ///< one, or by direction
    Named attractant;                      ///< of chemotaxis
};

/// The settings of the whole tissue, or of a region in it.
struct Layer {
    std::string name;  ///< empty for the whole tissue
    Field where = 1.0;
    std::int64_t priority = 0;
    ModelSettings model;
    TissueSettings tissue;
    std::vector<SpeciesSetting> species;
};

struct Probe {
    std::string name;
    Point position_mm;
    Place place;
};

struct OutputSettings {
    double trace_every_ms = 0.1;
    std::optional<double> frame_every_ms;
    std::optional<double> checkpoint_every_ms;
    std::vector<Named> recorded;
    std::map<std::string, Field> extra_maps;
    std::vector<Named> bullseyes;
    bool maps = false;
    bool pictures = true;
    bool report = true;
    bool for_paraview = true;
    bool for_carp = false;
    VtkFormat vtk_format = VtkFormat::by_size;
    MapViews views;
    ColourMap colours = ColourMap::viridis;
    std::optional<double> isochrones_ms;

    [[nodiscard]] bool has_final_maps() const { return maps || pictures || report || !bullseyes.empty(); }
};

/// What the cases of all physics have, read and checked as far as they can be without a device.
struct Case : CaseFile {
    double end_ms = 0;
    std::optional<double> step_ms;  ///< empty for "auto"
    std::string time_unit = "ms";   ///< in which times are reported
    double time_unit_ms = 1;
    Method method;
    OutputSettings output;

    /// "0.25 day"
    [[nodiscard]] std::string format_time(double time_ms) const {
        return fmt::format("{:.6g} {}", time_ms / time_unit_ms, time_unit);
    }
};

/// What all cases with a geometry have.
struct SpatialCase : Case {
    Anatomy anatomy;
    Layer whole;
    std::vector<Layer> regions;    ///< but for scar that insulates
    std::optional<Field> scar;     ///< which takes the nodes away
    std::optional<Field> lesions;  ///< any scar, even if it conducts, but no pattern of fibrosis
    std::vector<Probe> probes;
    std::string state_kind;  ///< a checkpoint serves the cases that have the same

    /// The nodes of its mesh, or the voxels of its box. A cloud's are not yet known.
    [[nodiscard]] double size() const {
        return anatomy.mesh    ? anatomy.mesh->mesh().nodes()
               : anatomy.cloud ? HUGE_VAL
                               : anatomy.shape.box_voxels();
    }
};

}  // namespace tecido
