#pragma once

#include <map>

#include "expr/field.hpp"
#include "model/ode.hpp"

namespace tecido {

/// The values that some zones give a cell model.
struct CellVariant {
    std::map<int, Field> parameters;  ///< by those of the Ode
    std::map<int, Field> initial;     ///< by state, in place of the model's own values

    [[nodiscard]] bool is_uniform() const;
};

/// A cell model with the values that some tissue gives it. All its variants share one program.
struct CellSpec {
    Ode ode;
    std::vector<double> usual_parameters;  ///< for variants that leave one out
    std::vector<CellVariant> variants;
    std::optional<Ode> unscaled;  ///< with only the parameters that are set, if any other is scaled

    /// The parameters of a variant's cells at some points, point by point.
    [[nodiscard]] std::vector<std::vector<double>> parameters_at(int variant,
                                                                 std::span<const Site> sites) const;
    [[nodiscard]] bool is_uniform() const { return variants.size() == 1 && variants[0].is_uniform(); }
    /// Whether any state but V is given its initial value.
    [[nodiscard]] bool sets_initial_states() const;
};

/// Which CellSpec a zone has, and which variant of it.
struct ZoneCells {
    int kind = 0;
    int variant = 0;
};

}  // namespace tecido
