#pragma once

#include <string>

#include "device/device.hpp"

namespace tecido {

/// One self-contained text: the dialect's settings, then `source` with each kernel header that it
/// includes written out once. Headers of the other device's dialect are left out.
std::string assemble_source(const std::string& source, Precision precision, const VectorShape& shape,
                            bool for_gpu);

}  // namespace tecido
