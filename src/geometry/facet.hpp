#pragma once

#include "expr/field.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// A node's share of one smooth side of a domain's boundary. A node at an edge has several.
struct Facet {
    int row = 0;         ///< of the node in the system
    Site site;           ///< where values are taken
    Site sample;         ///< where conditions are tested: the same, or a little way into the facet
    Vector normal = {};  ///< outwards, of unit length
    double area = 0;     ///< in mm^2; or in mm, or 1, with fewer dimensions
};

}  // namespace tecido
