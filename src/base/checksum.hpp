#pragma once

#include <cstdint>
#include <string_view>

namespace tecido {

/// The CRC-32 of some bytes, going on from that of the bytes before them.
std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before = 0);

}  // namespace tecido
