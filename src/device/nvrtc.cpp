#include "device/nvrtc.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/disk_cache.hpp"

namespace tecido {

namespace {

namespace fs = std::filesystem;

/// The program or the library that holds an address.
fs::path file_of(const void* address) {
    Dl_info symbol = {};
    link_map* object = nullptr;
    if (dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return {};
    std::error_code ignored;
    return fs::canonical(*object->l_name == 0 ? "/proc/self/exe" : object->l_name, ignored);
}

/// In the order of preference. Some are bare names, for the loader to find.
std::vector<fs::path> list_candidates(int highest_major) {
    // A wheel puts the program and the module into site-packages/tecido.
    const fs::path own = file_of(reinterpret_cast<const void*>(&file_of)).parent_path();
    std::vector<fs::path> wheels;
    if (own.filename() == "tecido")
        wheels = {own.parent_path() / "nvidia/cu13/lib", own.parent_path() / "nvidia/cuda_nvrtc/lib"};
    std::vector<fs::path> system = {""};
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        if (const char* toolkit = std::getenv(variable)) system.push_back(fs::path(toolkit) / "lib64");
    }
    system.insert(system.end(), {"/usr/local/cuda/lib64", "/opt/cuda/lib64"});
    std::vector<fs::path> candidates;
    for (const std::vector<fs::path>& folders : {wheels, system}) {
        for (int major = std::min(highest_major, 13); major >= 12; --major) {
            for (const fs::path& folder : folders)
                candidates.push_back(folder / fmt::format("libnvrtc.so.{}", major));
        }
    }
    return candidates;
}

SharedLibrary open_library(int highest_major) {
    if (const char* chosen = std::getenv("TECIDO_NVRTC")) return SharedLibrary(chosen);
    for (const fs::path& candidate : list_candidates(highest_major)) {
        try {
            return SharedLibrary(candidate);
        } catch (const RunError&) {
            continue;
        }
    }
    throw RunError(
        "NVIDIA's compiler library libnvrtc (version 12{}) was not found. Install it (with pip, as "
        "tecido[cuda{}]), or set "
        "TECIDO_NVRTC to its path.",
        highest_major >= 13 ? " or 13" : ", for this driver", highest_major >= 13 ? 13 : 12);
}

// Fast maths here means flushed denormals and approximate float division, roots and logarithms.
// It reorders no sums and leaves doubles alone.
std::vector<std::string> options_for(int architecture) {
    return {fmt::format("--gpu-architecture=sm_{}", architecture),
            "--std=c++20",
            "--use_fast_math",
            "--device-as-default-execution-space",  // for generic lambdas
            "--disable-warnings",
            "--ptxas-options=-v",
            fmt::format("-DTECIDO_BLOCK={}", gpu_block_threads)};
}

/// NVRTC's pattern for results: ask for the size, then for the bytes.
std::string fetch(const SharedLibrary& library, void* program, const std::string& getter) {
    std::size_t size = 0;
    library.function<int(void*, std::size_t*)>(getter + "Size")(program, &size);
    std::string bytes(size, '\0');
    library.function<int(void*, char*)>(getter)(program, bytes.data());
    return bytes;
}

}  // namespace

Nvrtc::Nvrtc(int highest_major) : library_(open_library(highest_major)) {
    // NVRTC asks the loader for this by name when it first compiles, and not all its releases look beside
    // themselves.
    const fs::path builtins = path().parent_path() / ("libnvrtc-builtins.so." + version());
    if (std::error_code ignored; fs::exists(builtins, ignored)) static_cast<void>(SharedLibrary(builtins));
}

fs::path Nvrtc::path() const {
    return file_of(reinterpret_cast<const void*>(library_.function<int(int*, int*)>("nvrtcVersion")));
}

std::string Nvrtc::version() const {
    int major = 0;
    int minor = 0;
    library_.function<int(int*, int*)>("nvrtcVersion")(&major, &minor);
    return fmt::format("{}.{}", major, minor);
}

Nvrtc::Result Nvrtc::compile(const std::string& source, int architecture) const {
    const std::vector<std::string> options = options_for(architecture);
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const std::string& option : options) words.push_back(option.c_str());

    void* program = nullptr;
    using Create = int(void**, const char*, const char*, int, const char* const*, const char* const*);
    int status = library_.function<Create>("nvrtcCreateProgram")(&program, source.c_str(), "kernel.cu", 0,
                                                                 nullptr, nullptr);
    if (status != 0) throw RunError("NVRTC could not start (error {}).", status);
    status = library_.function<int(void*, int, const char* const*)>("nvrtcCompileProgram")(
        program, static_cast<int>(words.size()), words.data());
    const Result result{status == 0 ? fetch(library_, program, "nvrtcGetCUBIN") : "",
                        fetch(library_, program, "nvrtcGetProgramLog")};
    library_.function<int(void**)>("nvrtcDestroyProgram")(&program);
    if (status != 0) {
        throw RunError("NVRTC {} could not compile a kernel for sm_{}. It said:\n{}", version(), architecture,
                       result.log.substr(0, 3000));
    }
    return result;
}

std::string Nvrtc::compile_cached(const std::string& source, int architecture) const {
    const std::string key =
        fmt::format("NVRTC {}\n{}\n{}", version(), join(options_for(architecture), " "), source);
    return cached(key, [&] { return compile(source, architecture).cubin; }).content;
}

}  // namespace tecido
