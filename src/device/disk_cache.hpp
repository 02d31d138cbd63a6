#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace tecido {

/// $TECIDO_CACHE, or tecido/ in the user's cache folder. Code is loaded from it, so if another user
/// could write there, or it cannot be made, a temporary folder serves, with a warning.
std::filesystem::path cache_folder();

struct CacheEntry {
    std::string content;
    std::filesystem::path file;  ///< starts with the content, so a shared library loads from it
};

/// What `produce` gave for this key, now or in an earlier run. The key must hold all that the result
/// depends on. It is stored whole, with a checksum, so a damaged entry is only made again.
CacheEntry cached(const std::string& key, const std::function<std::string()>& produce,
                  const std::filesystem::path& folder = cache_folder());

/// The same for what is large and follows from an anatomy. Only the entries that were used last are kept.
std::string cached_bulk(const std::string& key, const std::function<std::string()>& produce);

/// For a key: stands for an array that is too large to store there.
std::string digest_of(std::span<const std::byte> bytes);

}  // namespace tecido
