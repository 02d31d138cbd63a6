#include "device/cuda_driver.hpp"

namespace tecido {

void CudaDriver::check(int status, const char* name) const {
    if (status == 0) return;
    const char* reason = "unknown error";
    library_.function<int(int, const char**)>("cuGetErrorString")(status, &reason);
    throw RunError("{} failed: {}.", name, reason == nullptr ? "unknown error" : reason);
}

const CudaDriver& driver() {
    try {
        static const CudaDriver loaded;
        return loaded;
    } catch (const RunError& error) {
        if (std::error_code ignored; !std::filesystem::exists("/dev/nvidiactl", ignored))
            throw NoGpu("no NVIDIA driver is installed.");
        throw RunError("the library of NVIDIA's driver did not load: {} Add its folder to LD_LIBRARY_PATH.",
                       error.what());
    }
}

std::shared_ptr<void> make_stream(int priority) {
    void* stream = nullptr;
    driver().create_stream(&stream, CudaDriver::non_blocking_stream, priority);
    return {stream, [](void* made) { driver().destroy_stream.ignoring_failure(made); }};
}

Buffer allocate_on_gpu(std::size_t bytes) {
    void* memory = nullptr;
    driver().allocate(&memory, bytes);
    return {static_cast<std::byte*>(memory),
            [](std::byte* start) { driver().release.ignoring_failure(start); }};
}

Buffer allocate_pinned(std::size_t bytes) {
    void* memory = nullptr;
    driver().allocate_on_host(&memory, std::max<std::size_t>(bytes, 1), CudaDriver::portable_memory);
    return {static_cast<std::byte*>(memory),
            [](std::byte* start) { driver().release_on_host.ignoring_failure(start); }};
}

std::shared_ptr<void> load_image(const std::string& image) {
    void* handle = nullptr;
    driver().load_module(&handle, image.data());
    return {handle, [](void* loaded) {
                driver().synchronize.ignoring_failure();
                driver().unload_module.ignoring_failure(loaded);
            }};
}

}  // namespace tecido
