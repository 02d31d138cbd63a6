#pragma once

// A checkpoint is a list of named arrays; docs/parallel.md gives the layout.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/files.hpp"

namespace tecido {

inline constexpr std::uint32_t checkpoint_format = 1;

/// An item is text, a float or a double, and is known by its size.
enum class ItemBytes : std::uint32_t { text = 1, single = 4, full = 8 };

/// The file appears, or replaces an earlier one, only once all of it is on the disk.
class CheckpointWriter {
public:
    explicit CheckpointWriter(const std::filesystem::path& path);

    /// Its items are then appended, in any pieces.
    void begin_array(const std::string& name, ItemBytes type, std::uint64_t count);
    void append(std::span<const std::byte> bytes);
    void commit();

private:
    AtomicFile file_;
    std::uint32_t checksum_ = 0;
};

class CheckpointReader {
public:
    /// Refuses a file that is no checkpoint, is of a later format or is damaged. The checksum takes a pass
    /// over all of it, which one of several readers may make for the others.
    CheckpointReader(const std::filesystem::path& path, bool checks_sum);

    struct Array {
        ItemBytes type = ItemBytes::text;
        std::span<const std::byte> bytes;

        [[nodiscard]] std::size_t size() const { return bytes.size() / static_cast<std::size_t>(type); }
        [[nodiscard]] double operator[](std::size_t index) const;
    };
    /// Empty if there is none.
    [[nodiscard]] Array find(const std::string& name) const;

private:
    std::shared_ptr<const std::byte> mapping_;
    std::map<std::string, Array> arrays_;
};

}  // namespace tecido
