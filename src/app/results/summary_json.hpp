#pragma once

#include <nlohmann/json.hpp>

#include "app/results/summary.hpp"

namespace tecido {

using Json = nlohmann::ordered_json;

/// The text of `summary.json`.
std::string with_common_keys(const Summary& summary, const Json& results);

}  // namespace tecido
