#include "formats/vtk/vtk_appended.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "base/compression.hpp"

namespace tecido {

namespace {

template <class Value>
std::string_view bytes_of_all(const std::vector<Value>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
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

/// Writes an array as VTK lays it out: a header, and then the blocks. The header has the number of blocks,
/// the plain sizes of a whole block and of a partial last one, and every block's compressed size. Those
/// are known only at the end, so the result must replace the header that was written.
std::string write_blocks(const BlockedArray& array, int threads,
                         const std::function<void(std::string_view)>& write) {
    const std::int64_t blocks = (array.count + vtk_block_values - 1) / vtk_block_values;
    std::vector<std::uint64_t> header(3 + blocks);
    header[0] = blocks;
    header[1] = vtk_block_values * array.value_bytes;
    header[2] = array.count % vtk_block_values * array.value_bytes;
    write(bytes_of_all(header));

    const auto read = [&](std::int64_t block, std::vector<std::byte>& plain) {
        const std::int64_t first = block * vtk_block_values;
        const std::size_t count = std::min(vtk_block_values, array.count - first);
        plain.resize(count * array.value_bytes);
        array.read(first, count, plain.data());
    };
    compress_blocks(blocks, threads, read, [&](std::int64_t block, std::string_view packed) {
        header[3 + block] = packed.size();
        write(packed);
    });
    return std::string(bytes_of_all(header));
}

}  // namespace

void compress_blocks(std::int64_t blocks, int threads, const BlockReader& read, const BlockWriter& write) {
    FirstFailure failure;
#pragma omp parallel num_threads(std::max(threads, 1)) if (blocks > 1)
    {
        std::vector<std::byte> plain;
        std::string packed;
#pragma omp for ordered schedule(dynamic)
        for (std::int64_t block = 0; block < blocks; ++block) {
            failure.attempt([&] {
                read(block, plain);
                compress(bytes_of_all(plain), 1, packed);
            });
#pragma omp ordered
            failure.attempt([&] { write(block, packed); });
        }
    }
    failure.rethrow();
}

std::string xml_escape(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        switch (letter) {
            case '&': escaped += "&amp;"; break;
            case '<': escaped += "&lt;"; break;
            case '>': escaped += "&gt;"; break;
            case '"': escaped += "&quot;"; break;
            // XML forbids most control characters and reads the others as spaces.
            default: escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
        }
    }
    return escaped;
}

std::string vtk_file_start(std::string_view type) {
    return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{}" version="1.0" byte_order="LittleEndian" header_type="UInt64"
         compressor="vtkZLibDataCompressor">
)",
                       type);
}

std::string vtk_active_scalars(std::string_view name) {
    return fmt::format(R"( Scalars="{}")", xml_escape(name));
}

std::string vtk_array_element(std::string_view type, std::string_view name, std::size_t offset,
                              int components) {
    // meshio gives an array a second axis if it states its components, even one.
    const std::string shape = components == 1 ? "" : fmt::format(R"( NumberOfComponents="{}")", components);
    return fmt::format("        <DataArray type=\"{}\" Name=\"{}\"{} format=\"appended\" {:<30}/>\n", type,
                       xml_escape(name), shape, fmt::format("offset=\"{}\"", offset));
}

void append_vtk_array(OutputFile& file, const BlockedArray& array, int threads) {
    const std::size_t header_at = file.size();
    file.write_at(header_at,
                  write_blocks(array, threads, [&](std::string_view bytes) { file.write(bytes); }));
}

std::string pack_vtk_array(const BlockedArray& array, int threads) {
    std::string packed;
    const std::string header = write_blocks(array, threads, [&](std::string_view bytes) { packed += bytes; });
    packed.replace(0, header.size(), header);
    packed.shrink_to_fit();
    return packed;
}

}  // namespace tecido
