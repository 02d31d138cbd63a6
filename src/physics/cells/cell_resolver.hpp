#pragma once

#include <map>
#include <set>

#include "case/layer_stack.hpp"
#include "physics/cells/cell_spec.hpp"

namespace tecido {

/// Works out the kind of cell in each zone from the model settings that cover it.
///
/// A setting for a variable reaches every model under it that has that variable. One that reaches
/// none is refused.
///
/// A few sets of values for one model each become a kind, whose cells all share them. More become the
/// variants of one kind, whose cells each store the parameters that differ.
class CellResolver {
public:
    explicit CellResolver(const Case& source, bool has_membrane = true)
        : recorded_(source.output.recorded), has_membrane_(has_membrane), models_(source.models) {}

    [[nodiscard]] const Model& model(const Named& source) const { return *models_.at(source.name); }

    /// Adds the next zone, which lies under these layers.
    void add_zone(const LayerStack& stack);

    /// The unit of a recorded variable, as the first model that has it gives it.
    [[nodiscard]] const std::vector<Unit>& recorded_units() const { return recorded_units_; }

    struct Cells {
        std::vector<CellSpec> kinds;
        std::vector<ZoneCells> of_zone;
    };
    Cells finish();

    static constexpr std::size_t most_separate_variants = 8;

private:
    /// By kind, variable (-1 for a dose) and drug.
    using Choices = std::map<std::tuple<VariableSetting::Kind, int, std::string>, const VariableSetting*>;
    /// The model, its voltage, its stimulus, its held states, and its values.
    using Identity = std::tuple<const Model*, std::optional<int>, std::optional<int>, std::set<int>, Choices>;

    /// Empty if the model lacks the variable, which is an error unless another model has it.
    std::optional<int> try_to_find(const Model& model, const std::string& name, const Place& place);
    /// Notes whether a drug's dose meets a block, since one that never does is refused.
    void note_dose(const VariableSetting& dose, bool is_used);
    std::set<int> choose_held(const LayerStack& stack, const Model& model);
    Choices choose_settings(const LayerStack& stack, const Model& model);
    /// The positions in `identities_` of each kind's variants.
    [[nodiscard]] std::vector<std::vector<int>> sort_into_kinds() const;
    CellSpec make_spec(std::span<const int> members);
    void convert_recorded(const Model& model, const OdeOptions& options, Ode& ode);

    std::vector<Named> recorded_;
    bool has_membrane_;
    std::vector<Unit> recorded_units_;
    std::map<std::string, std::shared_ptr<const Model>> models_;
    std::map<Identity, int> known_;
    std::vector<const Identity*> identities_;  ///< in the order in which they became known
    std::vector<int> identity_of_zone_;
    /// What `try_to_find` gave for a setting, which may lie over many zones.
    std::map<std::pair<const Model*, const VariableSetting*>, std::optional<int>> targets_;
    std::set<std::string> found_;
    std::map<std::string, std::exception_ptr> not_found_;
    std::set<std::size_t> recorded_found_;
};

}  // namespace tecido
