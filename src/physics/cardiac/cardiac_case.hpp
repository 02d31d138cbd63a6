#pragma once

#include "case/case_sections.hpp"
#include "physics/cardiac/front/resolution.hpp"
#include "physics/cardiac/purkinje/purkinje_settings.hpp"
#include "physics/cardiac/reentry/reentry_settings.hpp"
#include "physics/cells/cell_case.hpp"

namespace tecido {

/// A case of cardiac tissue, read and checked as far as it can be without its models and a device.
struct CardiacCase : SpatialCase {
    std::optional<Field> scanned;  ///< the place of an eikonal case's `[scan]`
    /// Waves follow the eikonal equation, and not from the cells' own currents.
    bool is_timed = false;
    bool has_end = true;            ///< or else `end_ms` is later than any wave
    std::vector<Stimulus> stimuli;  ///< of the muscle
    std::vector<PurkinjeSettings> trees;
    std::optional<LocalStepSettings> local_steps;
    DiffusionSettings diffusion;
    ResolutionSettings resolution;
    std::optional<ExtracellularProblem> extracellular;  ///< of a bidomain
    EcgSettings ecg;
    std::optional<Prepacing> prepacing;
    std::optional<ReentrySettings> reentry;
    BeatSettings beats;
    std::optional<RestitutionSettings> restitution;
    std::optional<std::pair<double, double>> voltage_range_mV;  ///< of its picture

    /// Of the muscle's stimuli and of a bidomain's electrodes.
    [[nodiscard]] std::vector<PulseTrain> muscle_pulse_trains() const;
    /// With those of the trees.
    [[nodiscard]] std::vector<PulseTrain> pulse_trains() const;
};

/// The arrays of a checkpoint that say how its wavefronts were resolved.
inline constexpr const char* resolution_name = "resolution";
inline constexpr const char* subdivision_name = "subdivision";

CardiacCase read_tissue_case(CaseFile file);

// The readers of its tables.

struct CardiacRoot : SpatialRoot {
    using SpatialRoot::SpatialRoot;
    bool is_eikonal = physics->text == "eikonal";
    TECIDO_KEYS_IF(is_eikonal, *this, batch, scan);
    TECIDO_KEYS(*this, model, tissue, network, purkinje, prepace, stimulus, ground, bath, time, solver, ecg,
                reentry, restitution);
};

/// The keys of `[output]` that say how beats are measured.
struct BeatKeys : Section {
    using Section::Section;
    TECIDO_SOME_KEYS(*this, activation_threshold, measure_from, apd_levels, beats, transients);
};

/// Of the results that a run goes on from, or is set beside. They are its defaults, so that all are alike.
struct EarlierChoices {
    std::optional<std::string> resolution;
    std::optional<int> factor;  ///< of a checkpoint's subdivision
    std::optional<std::string> threshold;
    std::optional<double> time_ms;  ///< of a checkpoint
};

EarlierChoices earlier_choices(const CardiacCase& source);

/// In m/s, along one to three axes.
std::vector<Field> read_velocities(const Setting& setting);
/// Reads how the whole anatomy conducts, from `[tissue]` or `[network]`, with its defaults. Directions are
/// needed if any of the regions needs them.
TissueSettings read_whole_tissue(const CardiacRoot& root, const CaseScope& scope,
                                 const std::vector<Layer>& regions);
/// In a bidomain that goes on from earlier results, or is set beside them, each scar by default insulates if
/// it did so there.
void keep_earlier_scars(const CardiacRoot& root, const CaseFile& source);
/// Reads what a `[region.NAME]` overrides: its model and its tissue, or that it is bath.
Layer read_overrides(RegionKeys& region, const CaseScope& scope);
/// A field of times in ms. It is not finite where data say that there is none.
Field read_time_map(const Setting& setting, FieldReader& fields);

/// Finds the first and the last start of the stimuli whose start is a field, on the user's nodes.
class StartFinder {
public:
    /// Once the case has its scar.
    explicit StartFinder(const SpatialCase& source);

    /// Makes a stimulus later by a field, and takes it off the nodes where that is not finite.
    void delay(Stimulus& stimulus, const Field& start_ms) const;

private:
    std::unique_ptr<Geometry> nodes_;
};

std::vector<PurkinjeSettings> read_trees(const CardiacRoot& root, const CaseScope& scope);
/// Gives one of the case's trees a stimulus.
void read_tree_stimulus(const StimulusKeys& keys, const PulseTrain& pulses, const CaseScope& scope,
                        CardiacCase& into);
/// Reads `[stimulus]` and `[ground]`, once the case has its end and its trees. Gives
/// Provenance::first_starts_ms.
std::map<std::string, double> read_stimuli(const CardiacRoot& root, const CaseScope& scope,
                                           CardiacCase& into);
/// Reads `method.diffusion`, `method.stencil` and `[solver]`.
void read_solvers(const Key& scheme, const Key& stencil, const Key& solver, CardiacCase& into);
/// Reads `method.resolution`, after the solvers.
ResolutionSettings read_resolution(const Key& resolution, const CardiacCase& source);
/// Once the case has its traces and its recorded variables.
BeatSettings read_beats(const BeatKeys& keys, const CardiacCase& source);
/// Reads `[restitution]`, after the stimuli and the probes.
RestitutionSettings read_tissue_restitution(Setting& table, const CardiacCase& source);
EcgSettings read_ecg(const CardiacRoot& root, const CaseScope& scope);
/// Reads `[reentry]`, after the stimuli. Empty, with a warning, if it would start after the end.
std::optional<ReentrySettings> read_reentry(Setting& table, const CardiacCase& source);

}  // namespace tecido
