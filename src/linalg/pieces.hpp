#pragma once

#include "linalg/elliptic_plan.hpp"

namespace tecido {

/// Some nodes of a conductor that are joined to each other.
struct Piece {
    int first_slot = 0;
    std::int64_t nodes = 0;
    double volume = 0;
    bool is_fixed = false;  ///< anywhere
    int strongest_slot = 0;
    double strongest_coupling = -1;  ///< the sum at that node
};

struct Pieces {
    Slab<int> of_slot;        ///< for the own slots, a place in `list`; -1 in padding
    std::vector<Piece> list;  ///< each as a whole, however much of it other members have
    Piece largest;
};

/// Collective.
Pieces find_pieces(const Conductor& conductor, const Scope& scope);

}  // namespace tecido
