#pragma once

#include <nlohmann/json.hpp>

#include "physics/cardiac/reentry/excitations.hpp"
#include "studies/induction/substrate.hpp"

namespace tecido {

/// One cycle of a re-entry. Phases run from 0, when the wave leaves the isthmus, to 1.
struct ReentryCircuit {
    double cycle_length_ms = 0;
    std::vector<float> phases;   ///< by slot; NaN for a node that took no part
    std::vector<Point> path_mm;  ///< one lap of the leading wave, from the exit on
    /// The isthmus is the end of the path, from here on. In it, the wave activates little tissue.
    std::size_t entrance = 0;

    /// Whether both have about the same cycle and the same sequence.
    [[nodiscard]] bool is_like(const ReentryCircuit& other) const;

    [[nodiscard]] nlohmann::json to_json(const Substrate& substrate) const;
    static ReentryCircuit from_json(const nlohmann::json& json, const Substrate& substrate);
};

/// That of the last cycles of a record, whose excitations have their causes. `latest_ms` is each slot's last
/// activation.
ReentryCircuit trace_circuit(const Substrate& substrate, const VoltageRecord& record,
                             const Excitations& excitations, std::span<const float> latest_ms,
                             double cycle_length_ms);

}  // namespace tecido
