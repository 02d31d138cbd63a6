#pragma once

// What a physics gives the rest of the program: a row of the table, and the case that it prepares.

#include "case/case.hpp"
#include "case/domain/domain.hpp"
#include "run/observer.hpp"
#include "run/simulation.hpp"

namespace tecido {

/// A value at each node, with all that files and pictures need to know of it.
struct MapStyle {
    enum class Kind {
        result,    ///< the simulation has it at the end
        state,     ///< likewise, and frames and the report's film follow it through time
        recorded,  ///< only frames have it
        observed   ///< an observer adds it at the end
    };

    std::string name;  ///< of its array, which ends in its unit unless the summary lists that
    Kind kind = Kind::result;
    std::string picture;  ///< a file, or empty
    MapPicture labels;    ///< the title follows the case's name
    std::string unit;
    std::string carp_file;     ///< of the final values in openCARP's format, or empty
    std::string series_file;   ///< likewise of its frames
    float carp_missing = 0;    ///< stands for NaN there
    bool needs_cells = false;  ///< it has no value in a bath
    bool is_drawn_empty = true;
    std::optional<std::pair<double, double>> range;  ///< to which its picture is clipped
    std::optional<double> logarithm_from;            ///< the least value, if its picture shows the logarithm
};

/// A case made ready for one device, with its size known to fit. All bad input has been refused by now, and
/// nothing has been written.
class PreparedCase {
public:
    virtual ~PreparedCase() = default;

    [[nodiscard]] virtual const Case& source() const = 0;
    /// What `tecido check` prints, less the device.
    [[nodiscard]] virtual std::string describe() const = 0;
    /// The kernels that are generated for it, for `--show-source`.
    [[nodiscard]] virtual std::string kernel_source(const Device& device) const = 0;
    /// Collective. Puts one part's state on its device, from the start or from the run's checkpoint.
    [[nodiscard]] virtual std::unique_ptr<Simulation> simulate(Run& run) const = 0;
    /// Those of a run with an output folder, in the order in which they are told.
    [[nodiscard]] virtual Observers observers() const = 0;

    [[nodiscard]] virtual std::unique_ptr<FieldOutput> output() const { return domain->output(); }
    /// Refuses a name in the case's `[output]` that is no map's.
    void check_map_names() const;
    /// That of `output`.
    [[nodiscard]] virtual std::string map_extension() const { return output()->extension(); }
    [[nodiscard]] const Geometry& geometry() const { return domain->geometry(); }
    /// The domain that has the states.
    [[nodiscard]] const Domain& solved() const { return subdivision ? *subdivision->fine : *domain; }
    /// Those of that domain whose mean is the value at one of the user's slots.
    [[nodiscard]] std::vector<Slot> solved_slots(Slot slot) const {
        if (slot < 0) return {};
        if (!subdivision) return {slot};
        return {subdivision->centres[slot].begin(), subdivision->centres[slot].end()};
    }
    /// The user's slot that one of that domain lies in, or -1.
    [[nodiscard]] Slot user_slot(Slot solved_slot) const {
        return subdivision ? subdivision->parent_slot(solved().geometry().site(solved_slot)) : solved_slot;
    }
    /// Values by the slots of that domain, as values by the user's slots.
    template <class Value>
    [[nodiscard]] std::vector<Value> at_user_slots(std::vector<Value> values) const {
        if (subdivision && !values.empty()) return subdivision->at_centres(values);
        return values;
    }

    std::unique_ptr<Domain> domain;  ///< of voxels or a mesh
    std::optional<Subdivision> subdivision;
    std::vector<Slot> probe_slots;  ///< -1 in a lesion
    std::vector<MapStyle> maps;
    bool has_bath = false;
};

/// A case whose keys and files have been read.
struct ReadCase {
    std::shared_ptr<const Provenance> inputs;
    /// Collective. It may be called only once, unless the physics is prepared in parts.
    std::function<std::unique_ptr<PreparedCase>(const Part&)> prepare;
    bool is_small = false;   ///< a CPU is the quicker for it
    double size = HUGE_VAL;  ///< its nodes or cells, as far as reading tells
};

template <class Prepared, class Source>
ReadCase to_be_prepared_as(Source source) {
    const auto kept = std::make_shared<Source>(std::move(source));
    const auto prepare = [kept](const Part& part) {
        auto prepared = std::make_unique<Prepared>(std::move(*kept), part);
        prepared->check_map_names();
        return prepared;
    };
    return {.inputs = kept->inputs, .prepare = prepare, .size = kept->size()};
}

struct Physics {
    std::string_view name;  ///< the value of the key `physics`
    ReadCase (*read)(CaseFile);
    bool has_checkpoints = false;  ///< its simulation is then a FieldSimulation
    bool can_be_split = true;
    bool can_be_hybrid = false;
    bool is_prepared_in_parts = false;  ///< or else the threads of a process share what one has prepared
};

/// Refuses a name that the table lacks.
using PhysicsFinder = const Physics& (*)(const CaseFile&);

}  // namespace tecido
