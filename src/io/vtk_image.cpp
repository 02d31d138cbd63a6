#include "io/vtk_image.hpp"

#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <vector>

#include "base/files.hpp"
#include "io/xml_escape.hpp"

namespace tecido {

namespace {

static_assert(std::endian::native == std::endian::little, "the files declare little-endian data");

constexpr std::int64_t block_voxels = std::int64_t{1} << 16;
constexpr std::uint8_t hidden_cell = 32;  // vtkDataSetAttributes::HIDDENCELL

template <class Value>
using BlockReader = std::function<void(std::int64_t, std::span<Value>)>;

template <class Value>
std::string_view bytes_of(const std::vector<Value>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

void compress_block(std::string_view plain, std::string& packed) {
    uLongf size = compressBound(plain.size());
    packed.resize(size);
    const int status = compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                                 reinterpret_cast<const Bytef*>(plain.data()), plain.size(), Z_BEST_SPEED);
    if (status != Z_OK) throw RunError("cannot compress a VTK image: {}.", zError(status));
    packed.resize(size);
}

/// Keeps the first exception of a parallel region, which none may leave, and skips the work after it.
class FirstFailure {
public:
    template <class Work>
    void attempt(const Work& work) noexcept {
        if (failed_) return;
        try {
            work();
        } catch (...) {
            if (!failed_.exchange(true)) error_ = std::current_exception();
        }
    }

    void rethrow() const {
        if (error_) std::rethrow_exception(error_);
    }

private:
    std::atomic<bool> failed_ = false;
    std::exception_ptr error_;
};

/// Appends one array as VTK lays it out: the number of blocks, the plain sizes of a whole block and of
/// a partial last one, every block's compressed size, and then the blocks.
template <class Value>
void append_array(OutputFile& file, std::int64_t voxels, const BlockReader<Value>& read, int threads) {
    const std::int64_t blocks = (voxels + block_voxels - 1) / block_voxels;
    std::vector<std::uint64_t> header(3 + blocks);
    header[0] = blocks;
    header[1] = block_voxels * sizeof(Value);
    header[2] = voxels % block_voxels * sizeof(Value);
    const std::size_t header_at = file.size();
    file.write(bytes_of(header));

    FirstFailure failure;
#pragma omp parallel num_threads(std::max(threads, 1)) if (blocks > 1)
    {
        std::vector<Value> values;
        std::string packed;
#pragma omp for ordered schedule(dynamic)
        for (std::int64_t block = 0; block < blocks; ++block) {
            failure.attempt([&] {
                const std::int64_t first = block * block_voxels;
                values.resize(std::min(block_voxels, voxels - first));
                read(first, values);
                compress_block(bytes_of(values), packed);
                header[3 + block] = packed.size();
            });
#pragma omp ordered
            failure.attempt([&] { file.write(packed); });
        }
    }
    failure.rethrow();
    file.write_at(header_at, bytes_of(header));
}

/// The XML ahead of the data. Its length does not depend on `offsets`, so it can be rewritten in place.
std::string describe(const ImageGrid& grid, std::span<const VoxelField> fields, bool masked,
                     const std::vector<std::size_t>& offsets) {
    // VTK's surface filter drops a one-dimensional image and ignores the hidden cells of a flat one. So a
    // cable is a strip one voxel wide, and anything masked is at least one voxel thick.
    const bool flat = grid.dimension < 3 && !masked;
    const std::string extent =
        fmt::format("0 {} 0 {} 0 {}", grid.voxels[0], grid.voxels[1], flat ? 0 : grid.voxels[2]);
    std::string xml = fmt::format(
        R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64"
         compressor="vtkZLibDataCompressor">
  <ImageData WholeExtent="{0}" Origin="{1} {2} {3}" Spacing="{4} {4} {4}">
    <Piece Extent="{0}">
      <CellData{5}>
)",
        extent, grid.origin_mm[0], grid.origin_mm[1], grid.origin_mm[2], grid.spacing_mm,
        fields.empty() ? "" : fmt::format(R"( Scalars="{}")", xml_escape(fields.front().name)));
    const auto add_array = [&](std::string_view type, std::string_view name, std::size_t offset) {
        xml += fmt::format("        <DataArray type=\"{}\" Name=\"{}\" format=\"appended\" {:<30}/>\n", type,
                           xml_escape(name), fmt::format("offset=\"{}\"", offset));
    };
    for (std::size_t i = 0; i < fields.size(); ++i) add_array("Float32", fields[i].name, offsets[i]);
    if (masked) add_array("UInt8", "vtkGhostType", offsets.back());
    return xml + "      </CellData>\n    </Piece>\n  </ImageData>\n  <AppendedData encoding=\"raw\">\n_";
}

}  // namespace

void write_vtk_image(const std::filesystem::path& path, const ImageGrid& grid,
                     std::span<const VoxelField> fields, const VoxelMask& mask, int threads) {
    const std::int64_t voxels = grid.voxels[0] * grid.voxels[1] * grid.voxels[2];
    const bool masked = static_cast<bool>(mask);
    std::vector<std::size_t> offsets(fields.size() + 1);

    AtomicFile file(path);
    file.write(describe(grid, fields, masked, offsets));
    const std::size_t data_at = file.size();
    for (std::size_t i = 0; i < fields.size(); ++i) {
        append_array(file, voxels, fields[i].read, threads);
        offsets[i + 1] = file.size() - data_at;
    }
    if (masked) {
        const auto read_ghost_types = [&](std::int64_t first, std::span<std::uint8_t> flags) {
            mask(first, flags);
            for (std::uint8_t& flag : flags) flag = flag != 0 ? 0 : hidden_cell;
        };
        append_array<std::uint8_t>(file, voxels, read_ghost_types, threads);
    }
    file.write("\n  </AppendedData>\n</VTKFile>\n");
    file.write_at(0, describe(grid, fields, masked, offsets));
    file.commit();
}

}  // namespace tecido
