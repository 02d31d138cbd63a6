#include "render/pictures/png.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/compression.hpp"

namespace {

/// Several times as quick as stb's own. The caller frees the result.
unsigned char* compress_for_stb(const unsigned char* plain, int size, int* packed_size, int /*quality*/) {
    std::string packed;
    tecido::compress({reinterpret_cast<const char*>(plain), static_cast<std::size_t>(size)}, 3, packed);
    *packed_size = static_cast<int>(packed.size());
    auto* copy = static_cast<unsigned char*>(std::malloc(packed.size()));
    if (copy != nullptr) std::ranges::copy(packed, copy);
    return copy;
}

}  // namespace

#define STBIW_ZLIB_COMPRESS compress_for_stb
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

namespace tecido {

std::string encode_png(const void* pixels, int width, int height) {
    // Trying every filter on every row takes longer than all the rest.
    constexpr int from_row_above = 2;
    [[maybe_unused]] static const int filter = stbi_write_force_png_filter = from_row_above;
    std::string png;
    const auto append = [](void* target, void* bytes, int count) {
        static_cast<std::string*>(target)->append(static_cast<const char*>(bytes), count);
    };
    if (stbi_write_png_to_func(append, &png, width, height, 3, pixels, 0) == 0) throw std::bad_alloc();
    return png;
}

}  // namespace tecido
