#pragma once

#include <string_view>

namespace tecido {

/// The release of this program, such as "0.1.0".
std::string_view version();

}  // namespace tecido
