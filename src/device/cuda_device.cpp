#include "device/cuda_device.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "device/cuda_driver.hpp"
#include "device/kernel_source.hpp"
#include "device/kernels/index.hpp"
#include "device/nvrtc.hpp"

namespace tecido {

void CudaDriver::check(int status, const char* name) const {
    if (status == 0) return;
    const char* reason = "unknown error";
    library_.function<int(int, const char**)>("cuGetErrorString")(status, &reason);
    throw RunError("{} failed: {}.", name, reason == nullptr ? "unknown error" : reason);
}

namespace {

/// Enough to fill a GPU, and few enough for the last of them to add up their sums quickly.
constexpr std::size_t most_summing_blocks = 1024;

const CudaDriver& driver() {
    try {
        static const CudaDriver loaded;
        return loaded;
    } catch (const RunError&) {
        throw RunError("no NVIDIA driver for CUDA 12 or later is installed.");
    }
}

int driver_major_version() {
    int version = 0;
    driver().get_version(&version);
    return version / 1000;
}

int first_device() {
    int device = 0;
    driver().initialise(0);
    driver().get_device(&device, 0);
    return device;
}

class CudaDevice final : public Device {
public:
    CudaDevice() : device_(first_device()), nvrtc_(driver_major_version()) {
        int major = 0;
        int minor = 0;
        driver().get_attribute(&major, CudaDriver::compute_capability_major, device_);
        driver().get_attribute(&minor, CudaDriver::compute_capability_minor, device_);
        architecture_ = 10 * major + minor;
        void* context = nullptr;
        driver().retain_context(&context, device_);
        driver().set_context(context);
        partial_sums_ = CudaDevice::allocate((1 + most_summing_blocks) * kernel::most_sums * sizeof(double));
    }

    [[nodiscard]] bool is_gpu() const override { return true; }

    [[nodiscard]] std::string name() const override {
        std::array<char, 256> text{};
        driver().get_name(text.data(), text.size(), device_);
        return text.data();
    }

    [[nodiscard]] double free_bytes() const override {
        std::size_t free = 0;
        std::size_t total = 0;
        driver().get_memory(&free, &total);
        return static_cast<double>(free);
    }

    [[nodiscard]] VectorShape shape(Precision /*precision*/) const override { return gpu_shape; }

    Buffer allocate(std::size_t bytes) override {
        bytes = std::max<std::size_t>(bytes, 1);
        void* memory = nullptr;
        driver().allocate(&memory, bytes);
        Buffer buffer(static_cast<std::byte*>(memory),
                      [](std::byte* start) { driver().release.ignoring_failure(start); });
        driver().fill(memory, 0, bytes);
        return buffer;
    }

    void upload(void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) driver().upload(to, from, bytes);
    }

    void download(void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) driver().download(to, from, bytes);
    }

    void synchronize() override { driver().synchronize(); }

    [[nodiscard]] bool can_compile() const override { return true; }

    [[nodiscard]] std::string complete_source(const std::string& source, Precision precision) const override {
        return assemble_source(source, precision, gpu_shape, true);
    }

    Module compile(const std::string& source, Precision precision) override {
        const std::string cubin = nvrtc_.compile_cached(complete_source(source, precision), architecture_);
        void* handle = nullptr;
        driver().load_module(&handle, cubin.data());
        const std::shared_ptr<void> module(handle, [](void* loaded) {
            driver().synchronize.ignoring_failure();
            driver().unload_module.ignoring_failure(loaded);
        });
        return [module, sums = partial_sums_,
                overlaps = architecture_ >= 90](const std::string& name) -> Kernel {
            void* function = nullptr;
            driver().get_function(&function, module.get(), name.c_str());
            return [module, function, sums, overlaps](const void* arguments, const Launch& launch) {
                queue(function, arguments, launch, sums.get(), overlaps);
            };
        };
    }

private:
    /// With `overlaps`, the kernel's start hides behind the end of the one before; see TECIDO_KERNEL.
    static void queue(void* function, const void* arguments, const Launch& launch, const void* partial_sums,
                      bool overlaps) {
        if (launch.items == 0) return;
        const int backwards = launch.backwards ? 1 : 0;
        std::array<const void*, 3> parameters = {arguments, &launch.items, &backwards};
        if (launch.sums) parameters[2] = static_cast<const void*>(&partial_sums);
        const CudaDriver::LaunchAttribute overlap{CudaDriver::programmatic_stream_serialization, {1}};
        const unsigned blocks = std::min<std::size_t>((launch.items - 1) / gpu_block_threads + 1,
                                                      launch.sums ? most_summing_blocks : SIZE_MAX);
        const CudaDriver::LaunchConfig config{{blocks, 1, 1}, {gpu_block_threads, 1, 1}, 0, nullptr,
                                              &overlap,       overlaps ? 1U : 0U};
        driver().launch(&config, function, parameters.data(), nullptr);
    }

    int device_;
    Nvrtc nvrtc_;
    int architecture_ = 0;
    Buffer partial_sums_;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device() { return std::make_unique<CudaDevice>(); }

}  // namespace tecido
