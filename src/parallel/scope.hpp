#pragma once

#include "base/slab.hpp"
#include "parallel/part.hpp"

namespace tecido {

/// The slots that a process plans for. Threads share one plan of the whole; each rank makes that of its own
/// slots, together with the others.
struct Scope {
    Team& team;
    IndexRange own;

    static Scope whole(int slots) { return {Part::alone(), {0, slots}}; }
    static Scope whole(const Sites& nodes) { return whole(nodes.numbering().owned); }
    [[nodiscard]] bool is_whole() const { return team.size() == 1; }
};

/// Collective. The values of the slots `wanted`, added up over the members that have them.
Slab<double> collect(Team& team, const Slab<double>& given, IndexRange wanted);

/// Collective. The leader repeats the warnings of the other ranks.
void pass_on_warnings(Team& team);

}  // namespace tecido
