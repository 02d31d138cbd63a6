#include "app/commands/info.hpp"

#include "base/text.hpp"
#include "base/version.hpp"
#include "device/cpu_device.hpp"
#include "device/cuda_device.hpp"
#include "device/disk_cache.hpp"
#include "device/host_compiler.hpp"
#include "device/nvrtc.hpp"
#include "model/load.hpp"
#include "parallel/ranks.hpp"

namespace tecido {

namespace {

std::string describe(const Device& device) {
    return fmt::format("{}; {} free", device.name(), format_bytes(device.free_bytes()));
}

/// A library that loads may still lack the parts that it needs to compile.
std::string describe_nvrtc() {
    const Nvrtc nvrtc;
    static_cast<void>(nvrtc.compile("__global__ void trial() {}", 90));
    return fmt::format("{} ({})", nvrtc.version(), nvrtc.path().string());
}

std::string or_reason(const std::function<std::string()>& find) {
    try {
        return find();
    } catch (const RunError& error) {
        return fmt::format("none: {}", error.what());
    }
}

}  // namespace

std::string describe_installation() {
    const std::optional<std::filesystem::path> compiler = find_host_compiler();
    return fmt::format(
        "tecido   {}\ncpu      {}\ncompiler {}\ngpu      {}\nnvrtc    {}\nmpi      {}\ncache    {}\nmodels   "
        "{}\n",
        version(), describe(*make_cpu_device()),
        compiler ? compiler->string()
                 : "none: CPU runs use the slow interpreter. Install g++, or set TECIDO_CXX.",
        or_reason([] { return describe(*make_cuda_device()); }), or_reason(describe_nvrtc),
        has_mpi() ? "built in" : "none: install Open MPI and build again to run under mpirun",
        cache_folder().string(), join(builtin_model_names()));
}

}  // namespace tecido
