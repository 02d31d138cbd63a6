#include "base/version.hpp"

namespace tecido {

std::string_view version() { return TECIDO_VERSION; }

}  // namespace tecido
