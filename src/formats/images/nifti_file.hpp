#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "geometry/voxels/label_image.hpp"

struct gzFile_s;

namespace tecido {

/// One volume in a NIfTI-1 or NIfTI-2 file, compressed or not. It is read a part at a time, so no size in
/// the header decides an allocation.
class NiftiFile {
public:
    NiftiFile(const std::filesystem::path& path, const Place& named_at);

    [[nodiscard]] const Place& place() const { return place_; }
    [[nodiscard]] const ImagePlacement& placement() const { return placement_; }
    /// The step between the values that it can store, if they are scaled; else 0.
    [[nodiscard]] double quantum() const { return is_scaled() ? std::abs(slope_) : 0; }

    /// The next values, scaled, with the first index fastest. Empty once the file has proved complete.
    std::span<const double> next_values();

private:
    [[nodiscard]] bool is_scaled() const { return slope_ != 1 || intercept_ != 0; }
    template <class Header>
    void read_header();
    /// Fills `bytes_`, with fewer than `count` only at the end of the file.
    void read_some(std::size_t count);
    void read_all(std::size_t count, std::string_view what);

    Place place_;
    std::shared_ptr<gzFile_s> stream_;
    ImagePlacement placement_;
    bool is_swapped_ = false;
    int value_bytes_ = 0;
    void (*decode_)(const char* bytes, std::span<double> values) = nullptr;
    double slope_ = 1;
    double intercept_ = 0;
    std::int64_t values_left_ = 0;
    std::vector<char> bytes_;
    std::vector<double> values_;
};

}  // namespace tecido
