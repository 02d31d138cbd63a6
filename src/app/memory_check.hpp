#pragma once

#include "app/case.hpp"
#include "model/model.hpp"

namespace tecido {

/// Refuses a case that needs more than is free. `where` is "GPU" or "machine".
void require_memory(const Case& source, double nodes, double bytes, double free_bytes,
                    std::string_view where);

/// Refuses what cannot fit, before any time or memory is spent on it.
void require_memory_roughly(const Case& source, const Model& model, const Device& device);

}  // namespace tecido
