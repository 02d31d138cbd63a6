#pragma once

#include <algorithm>
#include <map>

#include "geometry/patchwork.hpp"
#include "model/ode.hpp"
#include "physics/species/kernels/species_data.hpp"

namespace tecido {

/// A flux of -coefficient grad(species), or of coefficient species grad(attractant).
struct Movement {
    kernel::Flow::Kind kind = kernel::Flow::diffusion;
    int species = 0;
    int attractant = 0;                ///< see kernel::Flow
    Patchwork coefficient_mm2_per_ms;  ///< per unit of any attractant
    std::optional<int> formula;        ///< which gives the coefficient, if the model's variables decide it
    int axis = 0;                      ///< of carriage
    double period = 0;                 ///< of its attractant, if that has one
    bool is_anisotropic = false;
    int links = 0;
};

/// Species that react, diffuse and drift. Each is a state of the model.
struct SpeciesProblem {
    /// Its rates include what crosses the walls. They are followed by *formulas*, of which the first are the
    /// recorded variables.
    Ode ode;
    int recorded = 0;
    std::vector<Patchwork> parameters;       ///< one for each of the Ode's
    std::vector<Patchwork> initial;          ///< by species, with any value at which it is held
    std::vector<std::vector<bool>> is_held;  ///< by species and zone
    /// By species, the nodes of a mesh that a wall holds, with their values.
    std::vector<std::map<Slot, double>> held_by_walls;
    std::vector<Movement> movements;

    [[nodiscard]] bool is_carried() const {
        return std::ranges::count(movements, kernel::Flow::carriage, &Movement::kind) > 0;
    }
    /// The first of a kind, or null.
    [[nodiscard]] const Movement* find_movement(int species, kernel::Flow::Kind kind) const {
        const auto found = std::ranges::find_if(
            movements, [&](const Movement& each) { return each.species == species && each.kind == kind; });
        return found == movements.end() ? nullptr : &*found;
    }
    /// One for each component of its velocity.
    [[nodiscard]] std::vector<Movement> carriages_of(int species) const {
        std::vector<Movement> found = movements;
        std::erase_if(found, [&](const Movement& each) {
            return each.species != species || each.kind != kernel::Flow::carriage;
        });
        return found;
    }
    void add_to_rate(int species, Expr gain) {
        NodeId& rate = ode.rates.outputs[species];
        rate = (ode.rates.graph.at(rate) + gain).id;
    }
};

}  // namespace tecido
