#pragma once

#include "app/case/case.hpp"
#include "model/model.hpp"

namespace tecido {

/// Refuses a case that needs more than is free. `where` is "GPU" or "machine".
void require_memory(const Anatomy& anatomy, double nodes, double bytes, double free_bytes,
                    std::string_view where);

/// Refuses a case whose nodes each take this much on the device and on the host.
void require_memory_for_nodes(const Anatomy& anatomy, double device_bytes, double host_bytes,
                              const Device& device);

/// Refuses what cannot fit, before any time or memory is spent on it.
void require_memory_roughly(const Case& source, const Model& model, const Device& device,
                            bool is_planned_in_parts);

/// A line for `tecido check`.
std::string describe_memory(double bytes, std::int64_t nodes, Precision precision);

}  // namespace tecido
