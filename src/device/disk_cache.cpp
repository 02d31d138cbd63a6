#include "device/disk_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/host.hpp"
#include "base/log.hpp"
#include "base/memo.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

fs::path environment_path(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

fs::path wanted_folder() {
    if (const fs::path own = environment_path("TECIDO_CACHE"); !own.empty()) return fs::absolute(own);
    if (const fs::path caches = environment_path("XDG_CACHE_HOME"); !caches.empty()) return caches / "tecido";
    const fs::path home = environment_path("HOME");
    return home.empty() ? home : home / ".cache" / "tecido";
}

bool make_private(const fs::path& folder) {
    std::error_code ignored;
    fs::create_directories(folder.parent_path(), ignored);
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status = {};
    return stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && access(folder.c_str(), W_OK) == 0;
}

const fs::path& folder_of_this_run() {
    static const TemporaryFolder folder;
    return folder.path();
}

std::string trailer(const std::string& key, std::string_view content) {
    return fmt::format("\n{}\n{:08x}", key, checksum_of(content));
}

}  // namespace

fs::path cache_folder() {
    fs::path folder = wanted_folder();
    if (!folder.empty() && make_private(folder)) return folder;
    warn(fmt::format(
        "the cache folder \"{}\" cannot be made or is open to other users, so kernels are compiled "
        "anew. Set TECIDO_CACHE to a folder that only you can write.",
        folder.string()));
    return folder_of_this_run();
}

CacheEntry cached(const std::string& key, const std::function<std::string()>& produce,
                  const fs::path& folder) {
    const std::string name = fmt::format("{:016x}.v1", std::hash<std::string>()(key));
    CacheEntry entry{.file = folder / name};
    // The runs of a batch wait for the first to make it.
    static Memo<std::shared_ptr<std::mutex>> turns(1000);
    const std::shared_ptr<std::mutex> turn = turns.get(name, [] { return std::make_shared<std::mutex>(); });
    const std::scoped_lock lock(*turn);

    std::ostringstream stored;
    stored << std::ifstream(entry.file, std::ios::binary).rdbuf();
    const std::string_view whole = stored.view();
    entry.content = whole.substr(0, whole.size() - std::min(whole.size(), trailer(key, "").size()));
    if (whole.substr(entry.content.size()) == trailer(key, entry.content)) return entry;

    entry.content = produce();
    try {
        write_file_atomically(entry.file, entry.content + trailer(key, entry.content));
    } catch (const RunError& error) {
        warn(fmt::format("{} The next run will compile again.", error.what()));
        entry.file = folder_of_this_run() / name;
        write_file_atomically(entry.file, entry.content);
    }
    return entry;
}

std::string cached_bulk(const std::string& key, const std::function<std::string()>& produce) {
    constexpr std::uintmax_t most_bytes = 1'000'000'000;
    const fs::path folder = cache_folder() / "anatomies";
    std::error_code ignored;
    fs::create_directory(folder, ignored);
    CacheEntry entry = cached(key, produce, folder);
    fs::last_write_time(entry.file, fs::file_time_type::clock::now(), ignored);
    std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
        if (file.path().extension() == entry.file.extension())
            newest_first.emplace(file.last_write_time(ignored), file);
    }
    for (std::uintmax_t bytes = 0; const auto& [time, file] : newest_first) {
        if (bytes > most_bytes) fs::remove(file, ignored);
        if (const std::uintmax_t own = file.file_size(ignored); !ignored) bytes += own;
    }
    return std::move(entry.content);
}

std::string digest_of(std::span<const std::byte> bytes) {
    constexpr std::int64_t part_bytes = 1 << 22;
    std::vector<std::size_t> hashes(bytes.size() / part_bytes + 1);
    parallel_ranges(std::ssize(bytes), part_bytes, [&](std::int64_t begin, std::int64_t end) {
        hashes[begin / part_bytes] = std::hash<std::string_view>()(
            std::string_view(reinterpret_cast<const char*>(&bytes[begin]), end - begin));
    });
    return fmt::format("{}:{:x};", bytes.size(), fmt::join(hashes, ""));
}

}  // namespace tecido
