#include "base/compression.hpp"

#include <libdeflate.h>

#include <memory>

namespace tecido {

void compress(std::string_view plain, int level, std::string& packed) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!compressor) throw std::bad_alloc();
    packed.resize(libdeflate_zlib_compress_bound(compressor.get(), plain.size()));
    packed.resize(
        libdeflate_zlib_compress(compressor.get(), plain.data(), plain.size(), packed.data(), packed.size()));
}

}  // namespace tecido
