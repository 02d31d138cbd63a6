#pragma once

#include "case/section.hpp"
#include "physics/cells/cell_case.hpp"
#include "studies/trial/drug_tables.hpp"
#include "studies/trial/risk_classes.hpp"

namespace tecido {

/// A case's `[trial]`, with its drugs, as one population. A drug-free cell comes first, and then each drug's
/// doses, each with all its samples.
struct TrialPlan {
    /// `source` has the table as a member of its settings, with all defaults.
    explicit TrialPlan(CaseFile file);

    [[nodiscard]] std::size_t member(std::size_t drug, std::size_t dose, std::size_t sample) const {
        return first_members[drug] + dose * drugs[drug].samples + sample;
    }
    [[nodiscard]] const std::pair<std::string, std::string>& scored() const {
        return cells.biomarkers[score];
    }
    /// Lines for the terminal.
    [[nodiscard]] std::string describe() const;

    CaseFile source;
    CellCase cells;
    std::vector<Drug> drugs;
    std::vector<std::size_t> first_members;  ///< by drug
    std::vector<double> multiples;           ///< of Cmax
    std::map<std::string, std::pair<std::string, Setting>>
        channels;                        ///< each one's own spelling, and what it scales
    std::optional<std::string> binding;  ///< the model's component for it

    std::size_t score = 0;                     ///< among the biomarkers
    std::optional<RiskThresholds> thresholds;  ///< empty if they are to be fitted, or if there can be none
    std::string origin_of_thresholds;
    std::optional<double> control_of_thresholds;  ///< the drug-free score that published ones belong to

private:
    void read_channels(const Key& block, const Key& component);
    void read_thresholds(const Setting& given, bool is_fda_protocol);
    void make_population(const Place& place);
};

}  // namespace tecido
