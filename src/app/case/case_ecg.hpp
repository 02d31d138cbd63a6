#pragma once

#include "app/case/case_tissue.hpp"

namespace tecido {

/// Reads `[ecg]`.
EcgSettings read_ecg(Setting& table, const CaseScope& scope);

}  // namespace tecido
