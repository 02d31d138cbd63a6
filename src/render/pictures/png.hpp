#pragma once

#include <string>

namespace tecido {

/// Of rows of red, green and blue bytes.
std::string encode_png(const void* pixels, int width, int height);

}  // namespace tecido
