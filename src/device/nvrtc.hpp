#pragma once

#include <filesystem>
#include <string>

#include "device/shared_library.hpp"

namespace tecido {

/// Threads in each block of every GPU kernel.
inline constexpr int gpu_block_threads = 128;

/// NVIDIA's run-time compiler. It needs no driver and no GPU.
class Nvrtc {
public:
    /// Loads $TECIDO_NVRTC if it is set, or else the newest version up to `highest_major` from NVIDIA's
    /// wheel beside tecido's Python package, the loader's path or a CUDA toolkit. Throws RunError if there is
    /// none.
    explicit Nvrtc(int highest_major = 13);

    /// Such as "13.0".
    [[nodiscard]] std::string version() const;

    /// The file that was loaded.
    [[nodiscard]] std::filesystem::path path() const;

    struct Result {
        std::string cubin;
        std::string log;  ///< has each kernel's registers and spills
    };

    /// `architecture` is the compute capability times ten, such as 90.
    [[nodiscard]] Result compile(const std::string& source, int architecture) const;

    /// The cubin, by way of the cache.
    [[nodiscard]] std::string compile_cached(const std::string& source, int architecture) const;

private:
    SharedLibrary library_;
};

}  // namespace tecido
