#include "base/checksum.hpp"

#include <zlib.h>

namespace tecido {

std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before) {
    return bytes.empty() ? before
                         : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace tecido
