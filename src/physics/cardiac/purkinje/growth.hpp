#pragma once

#include "discretize/ventricles/ventricle_fields.hpp"
#include "physics/cardiac/purkinje/tree.hpp"

namespace tecido {

/// A place on an endocardium, by the coordinates `wall_apicobasal` and `rotational`.
struct EndocardialPlace {
    double apicobasal;
    double rotational;
};

struct GrowthSettings {
    std::uint64_t seed = 1;
    std::optional<double> branch_length_mm;  ///< by default it follows the heart's size
    double branch_angle = 0;                 ///< in radians, between a branch and its mother
    double extent = 0;                       ///< the network reaches up to this `wall_apicobasal`
    // Where each trunk ends, and its network begins.
    EndocardialPlace left_anterior = {};
    EndocardialPlace left_septal = {};
    EndocardialPlace left_posterior = {};
    EndocardialPlace right_bundle = {};
    Place place;
};

/// A His bundle, the bundle branches and the left fascicles, which are insulated, and from their ends a
/// fractal network on each endocardium. The root is the first node.
Tree grow_tree(const VentricleFields& ventricles, const GrowthSettings& settings);

}  // namespace tecido
