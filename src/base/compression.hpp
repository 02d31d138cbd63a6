#pragma once

#include <string>
#include <string_view>

namespace tecido {

/// Puts bytes into zlib's format. Level 1 is the quickest that compresses, and 12 the highest.
void compress(std::string_view plain, int level, std::string& packed);

}  // namespace tecido
