#pragma once

// The parts of a case that every physics has.

#include "case/case.hpp"
#include "case/pulse_train.hpp"
#include "case/section.hpp"
#include "geometry/boundary_choice.hpp"
#include "linalg/krylov/conjugate_gradient.hpp"

namespace tecido {

// The keys that several readers share. A physics declares its own on top of them.

struct CaseRoot : Section {
    using Section::Section;
    TECIDO_SOME_KEYS(*this, format, physics, define, method, output, sweep, fit, induction, trial);
};

/// The root of a case with a geometry.
struct SpatialRoot : CaseRoot {
    explicit SpatialRoot(Setting& settings, bool with_ventricles = true)
        : CaseRoot(settings), takes_ventricles(with_ventricles) {}
    bool takes_ventricles;
    TECIDO_SOME_KEYS(*this, data, geometry, region, probes);
    TECIDO_KEYS_IF(takes_ventricles, *this, ventricles);
};

/// A table that selects a part of the geometry.
struct ExtentKeys : Section {
    using Section::Section;
    TECIDO_SOME_KEYS(*this, where, tags);
};

struct RegionKeys : ExtentKeys {
    using ExtentKeys::ExtentKeys;
    TECIDO_SOME_KEYS(*this, fibrosis, scar, priority);
};

struct StimulusKeys : ExtentKeys {
    using ExtentKeys::ExtentKeys;
    TECIDO_KEYS(*this, current, extracellular_current, extracellular_voltage, start, duration, period, count,
                after, interval, purkinje, waveform, metal);
};

struct ModelKeys : Section {
    enum class Use { cells, species, species_in_region };
    ModelKeys(Setting& table, Use given_use = Use::cells) : Section(table), use(given_use) {
        refuse_other_keys();
    }
    Use use;
    TECIDO_KEYS_IF(use != Use::species_in_region, *this, source, time_unit);
    TECIDO_KEYS_IF(use == Use::cells, *this, voltage, stimulus, hold, electroporation);
    TECIDO_SOME_KEYS(*this, parameters, scale, initial, drug);
};

struct TimeKeys : Section {
    using Section::Section;
    TECIDO_KEYS(*this, end, step);
};

struct SolverKeys : Section {
    using Section::Section;
    TECIDO_SOME_KEYS(*this, tolerance, max_iterations);
};

/// What the tables of a case with a geometry are read with.
struct CaseScope {
    FieldReader& fields;
    const Anatomy& anatomy;
    std::filesystem::path folder;  ///< of the case file
    bool is_bidomain = false;
    bool is_eikonal = false;
};

/// Reads `[define]`, if it is there, into a reader that may already know some data.
FieldReader read_definitions(const CaseRoot& root, FieldReader fields = {});

/// Reads `[geometry]`, `[data]`, `[define]` and `[ventricles]`, and gives the reader of the case's other
/// expressions.
FieldReader read_space(const SpatialRoot& root, SpatialCase& into, bool takes_clouds = false);

std::vector<Probe> read_probes(const Key& probes, const Anatomy& anatomy);

/// The condition that a table's `where` and `tags` give together; everywhere if it has neither.
Field read_extent(const ExtentKeys& extent, const CaseScope& scope, Border border);

/// An array's name, or components. A direction has no unit, but those may share one, as in ["-y", "x", 0].
std::vector<Field> read_direction(const Setting& setting, const CaseScope& scope);
/// Gives the anatomy's directions to the keys that a coefficient with so many values needs.
void default_directions(const Key& fibre, const Key& sheet, std::size_t values, const Anatomy& anatomy);

/// Reads a `[boundary.NAME]`, whose other keys the caller declares afterwards.
BoundaryClaim read_boundary_claim(const std::string& name, ExtentKeys& extent, const CaseScope& scope);

/// The saved case of the run that this one goes on from, or of a sibling in its sweep. Defaults that have
/// changed since must stay as they were there.
std::optional<Setting> read_earlier_case(const CaseFile& source);

/// Reads `[region]` into the case's regions and its scar. `read_layer` declares and reads the keys that the
/// physics adds to a region.
void read_regions(const SpatialRoot& root, const CaseScope& scope,
                  const std::function<Layer(RegionKeys& region)>& read_layer, SpatialCase& into);

/// Reads whichever keys of a model's table are there. `folder` is that of the case file.
ModelSettings read_model(const ModelKeys& keys, FieldReader& fields, const std::filesystem::path& folder);
/// Reads the `[model]` of cardiac cells, which must have a source.
ModelSettings read_whole_model(const Key& model, FieldReader& fields, const std::filesystem::path& folder);

/// Reads how cardiac cells are compiled. The caller has declared any other keys of `[method]`.
Method read_method(const Section& section);

Precision read_precision(const Key& precision);

/// Reads a solver's tolerance and its limit of iterations, with the defaults given.
SolverSettings read_limits(const SolverKeys& keys, SolverSettings solver);

std::uint64_t read_seed(const Key& seed);

/// Empty for "auto".
std::optional<double> read_step(const Key& step, double end_ms);

/// An interval between outputs, of which there may be `most` until `end_ms`.
double read_interval(const Setting& setting, double end_ms, double most);

/// Whether a stimulus's `start` is an expression.
bool has_start_field(const Setting& stimulus);
/// The times of the stimuli alone, by their names, which need no geometry. They count from 0 where the start
/// is an expression.
std::map<std::string, PulseTrain> read_pulse_trains(const Key& stimulus, double end_ms);

// Each of these reads the keys of `[output]` that such cases share. The caller has declared any others.
void read_output(const Section& output, Case& into);
void read_map_output(Section output, SpatialCase& into);
void read_timed_output(Section output, SpatialCase& into, const std::string& usual_trace_interval);

std::vector<Named> read_recorded(const Key& record);

/// The file that a setting names, from the case's folder or, for `--set`, the working one. The
/// setting is made absolute, so that the saved case still finds the file.
std::filesystem::path read_path(Setting& setting, const std::filesystem::path& folder);

}  // namespace tecido
