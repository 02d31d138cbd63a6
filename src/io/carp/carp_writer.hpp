#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// Writes a .dat, with `missing` in place of NaN. Each line reads back as the same float.
void write_carp_values(const std::filesystem::path& path, std::span<const float> values, float missing);

/// Writes BASE.pts in micrometres, BASE.elem and, if the elements have the array "fibre", BASE.lon.
void write_carp_mesh(const std::filesystem::path& base, const Mesh& mesh_mm);

/// Writes an .igb whose first frame is at time 0. The file is valid after every frame.
class IgbWriter {
public:
    /// For a mesh, `samples` is {nodes, 1, 1}.
    IgbWriter(const std::filesystem::path& path, std::array<std::int64_t, 3> samples, double frame_every_ms,
              std::string_view unit);

    void add_frame(std::span<const float> values);

private:
    [[nodiscard]] std::string header() const;

    OutputFile file_;
    std::array<std::int64_t, 3> samples_;
    double frame_every_ms_;
    std::string unit_;
    std::int64_t frames_ = 0;
};

}  // namespace tecido
