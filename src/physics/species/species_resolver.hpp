#pragma once

#include "physics/cells/cell_resolver.hpp"
#include "physics/species/formula_writer.hpp"
#include "physics/species/species_case.hpp"

namespace tecido {

/// Joins a case's settings to its model.
class SpeciesResolver {
public:
    /// The case must outlive it. A name that is no state of the model is refused.
    explicit SpeciesResolver(const SpeciesCase& source);

    /// The species in the model's order, and then the recorded variables. Each has its last name, or its full
    /// name if another has the same.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] Unit unit_of(int row) const { return model_.variables[variables_[row]].unit; }
    [[nodiscard]] int find(const Named& species) const;

    /// From the layers over each zone. It has no walls yet.
    SpeciesProblem resolve(const std::vector<LayerStack>& stacks, const Geometry& geometry);
    /// For the problem that `resolve` gave.
    [[nodiscard]] FormulaWriter writer_for(SpeciesProblem& problem) const {
        return {model_, options_, problem};
    }

    /// A species' diffusion along and across the fibres, over its movement's coefficient.
    [[nodiscard]] Material anisotropy(const LayerStack& stack, int species) const;

private:
    /// A kind of setting, its species, and the variable of its attractant or -1.
    using Target = std::tuple<SpeciesSetting::Kind, int, int>;

    [[nodiscard]] std::map<Target, const SpeciesSetting*> choose_settings(const LayerStack& stack) const;
    void merge_parameters(const CellResolver::Cells& cells, SpeciesProblem& problem);
    /// For diffusion, the larger value.
    [[nodiscard]] Field convert(const Target& target, const SpeciesSetting& setting, int axis) const;
    void add_settings(const std::vector<LayerStack>& stacks, const Geometry& geometry,
                      SpeciesProblem& problem) const;

    const SpeciesCase& source_;
    CellResolver cells_;
    const Model& model_;
    OdeOptions options_{.has_membrane = false};
    int species_ = 0;
    std::vector<int> variables_;
    std::vector<std::string> names_;
};

}  // namespace tecido
