#pragma once

#include "base/inputs.hpp"
#include "studies/fit/guess.hpp"
#include "studies/fit/targets.hpp"

namespace tecido {

/// A case with a `[fit]`, with all its files read.
class FitInputs {
public:
    FitInputs(CaseFile source, OwnCost own_cost);

    [[nodiscard]] const Targets& targets() const { return targets_.value(); }
    /// The ordinary case of a guess, on its own grid or on that of the search.
    [[nodiscard]] CaseFile case_of(const Guess& guess, const std::string& physics, bool is_coarse) const;
    /// Without any fitted value.
    [[nodiscard]] CaseFile coarse_case() const;
    /// With its `[fit]`, to be saved.
    [[nodiscard]] CaseFile whole_case() const;
    /// That of the last beats, on some kind of device.
    [[nodiscard]] std::string final_physics(bool is_on_gpu) const;
    [[nodiscard]] std::string describe() const;

    CaseFile file;  ///< with absolute paths
    FitSettings fit;
    double own_spacing_mm = 0;
    double search_spacing_mm = 0;

private:
    std::optional<Targets> targets_;
    std::vector<InputRecord> files_;
    bool has_cells_ = false;
};

}  // namespace tecido
