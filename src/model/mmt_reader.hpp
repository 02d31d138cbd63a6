#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace tecido {

/// Reads the model in a Myokit `.mmt` text. As in Myokit, units convert nothing.
Model read_mmt(std::string_view source, const std::string& file);

}  // namespace tecido
