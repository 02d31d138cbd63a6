#include "device/cuda_device.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "device/blocks/block_device.hpp"
#include "device/cuda_driver.hpp"
#include "device/gpu_compiler.hpp"
#include "device/kernel_source.hpp"
#include "device/kernels/index.hpp"
#include "device/transfers.hpp"

namespace tecido {

namespace {

/// Enough to fill a GPU, and few enough for the last of them to add up their sums quickly.
constexpr std::size_t most_summing_blocks = 1024;

CudaVersion driver_version() {
    int version = 0;
    driver().get_version(&version);
    return {version / 1000, version % 1000 / 10};
}

/// At least 1.
int gpu_count() {
    int count = 0;
    const int status = driver().initialise.status(0);
    if (status != CudaDriver::no_device && status != CudaDriver::stub_library) {
        driver().initialise(0);
        driver().count_devices(&count);
    }
    if (count == 0) throw NoGpu("NVIDIA's driver shows no GPU to this process.");
    if (driver_version() < oldest_cuda)
        throw RunError("NVIDIA's driver is for CUDA {}. Install one for CUDA {} or later.",
                       driver_version().text(), oldest_cuda.text());
    return count;
}

int device_at(int gpu) {
    int device = 0;
    driver().get_device(&device, gpu % gpu_count());
    return device;
}

int architecture_of(int device) {
    int major = 0;
    int minor = 0;
    driver().get_attribute(&major, CudaDriver::compute_capability_major, device);
    driver().get_attribute(&minor, CudaDriver::compute_capability_minor, device);
    return 10 * major + minor;
}

/// Where kernels are queued, and where summing ones keep their partial sums.
struct KernelQueue {
    std::shared_ptr<void> stream;
    Buffer sums;
    /// Whether a kernel may start while the one before it ends; see TECIDO_AWAIT_PREVIOUS_KERNEL.
    bool overlaps = false;

    void start(void* function, const void* arguments, const Launch& launch, int option) const {
        const void* scratch = sums.get();
        std::array<const void*, 5> parameters = {arguments, &launch.first, &launch.items, &option,
                                                 static_cast<const void*>(&scratch)};
        const CudaDriver::LaunchAttribute overlap{CudaDriver::programmatic_stream_serialization, {1}};
        const unsigned blocks = std::min<std::size_t>((launch.items - 1) / gpu_block_threads + 1,
                                                      launch.sums ? most_summing_blocks : SIZE_MAX);
        const CudaDriver::LaunchConfig config{{blocks, 1, 1}, {gpu_block_threads, 1, 1}, 0, stream.get(),
                                              &overlap,       overlaps ? 1U : 0U};
        driver().launch(&config, function, parameters.data(), nullptr);
    }

    void queue(void* function, const void* arguments, const Launch& launch) const {
        if (!launch.combine) {
            if (launch.items > 0)
                start(function, arguments, launch,
                      launch.sums ? kernel::sum_and_finish : static_cast<int>(launch.backwards));
            return;
        }
        std::array<double, kernel::most_sums> totals = {};
        std::byte* on_device = sums.get() + sizeof totals;
        start(function, arguments, launch, kernel::sum_only);
        driver().download(totals.data(), on_device, sizeof totals, stream.get());
        driver().finish_stream(stream.get());
        launch.combine(totals);
        driver().upload(on_device, totals.data(), sizeof totals, stream.get());
        start(function, arguments, {.items = 1}, kernel::finish_only);
    }
};

class CudaDevice final : public Device, Transfers {
public:
    explicit CudaDevice(int gpu)
        : gpu_(gpu),
          device_(device_at(gpu)),
          compiler_(choose_gpu_compiler({label(), architecture_of(device_), driver_version()},
                                        [this](const GpuCompiler& compiler) { try_out(compiler); })) {}

    [[nodiscard]] const GpuCompiler& compiler() const { return compiler_; }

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
        Buffer buffer = allocate_on_gpu(bytes);
        driver().fill(buffer.get(), 0, bytes, main_.stream.get());
        return buffer;
    }

    void upload(void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) driver().upload(to, from, bytes, main_.stream.get());
    }

    void download(void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) driver().download(to, from, bytes, main_.stream.get());
        synchronize();
    }

    void synchronize() override { driver().finish_stream(main_.stream.get()); }

    Transfers& transfers() override { return *this; }

    [[nodiscard]] std::unique_ptr<Device> open_sibling(int distance) const override {
        auto sibling = std::make_unique<CudaDevice>(gpu_ + distance);
        // A part exchanges its edges with the one before it, and the next part joins it likewise. Without
        // this, or where the hardware refuses it, the driver passes copies through the host.
        if (distance > 0) sibling->join(device_at(sibling->gpu_ - 1));
        return sibling;
    }

    [[nodiscard]] std::unique_ptr<Device> open_side_queue() const override {
        auto side = std::make_unique<CudaDevice>(*this);
        side->open_queue(-1, main_.overlaps);
        return side;
    }

    [[nodiscard]] std::unique_ptr<Device> open_block() const override {
        driver().set_context(context_);
        return open_block_device(blocks_);
    }

    Buffer allocate_on_host(std::size_t bytes) override { return allocate_pinned(bytes); }

    void copy(Queue queue, const Copy& copy) override {
        if (copy.bytes == 0) return;
        if (copy.rows > 1 && std::max(copy.from_pitch, copy.to_pitch) < INT32_MAX) {
            // Unlike the 3D copy, the 2D one may refuse pitches that cuMemAllocPitch did not give.
            const CudaDriver::BoxCopy box{{.address = copy.from, .pitch = copy.from_pitch, .rows = copy.rows},
                                          {.address = copy.to, .pitch = copy.to_pitch, .rows = copy.rows},
                                          copy.bytes,
                                          copy.rows,
                                          1};
            driver().copy_box(&box, stream_of(queue));
            return;
        }
        for (std::size_t row = 0; row < copy.rows; ++row)
            driver().copy(static_cast<std::byte*>(copy.to) + row * copy.to_pitch,
                          static_cast<const std::byte*>(copy.from) + row * copy.from_pitch, copy.bytes,
                          stream_of(queue));
    }

    Mark make_mark() override {
        void* event = nullptr;
        driver().create_event(&event, CudaDriver::untimed_event);
        return {event, [](void* made) { driver().destroy_event.ignoring_failure(made); }};
    }
    void set(Queue queue, void* mark) override { driver().record_event(mark, stream_of(queue)); }
    void await(Queue queue, void* mark) override { driver().await_event(stream_of(queue), mark, 0); }
    void reach(void* mark) override { driver().finish_event(mark); }

    [[nodiscard]] bool can_compile() const override { return true; }

    [[nodiscard]] std::string complete_source(const std::string& source, Precision precision) const override {
        return assemble_source(source, precision, gpu_shape, true);
    }

    Module compile(const std::string& source, Precision precision) override {
        driver().set_context(context_);
        return load(compiler_.nvrtc.compile_cached(complete_source(source, precision), compiler_.target));
    }

private:
    [[nodiscard]] std::string label() const {
        return fmt::format("GPU {} ({})", gpu_ % gpu_count(), CudaDevice::name());
    }

    void open_queue(int priority, bool overlaps) {
        main_ = {make_stream(priority), nullptr, overlaps};
        main_.sums = CudaDevice::allocate((2 + most_summing_blocks) * kernel::most_sums * sizeof(double));
    }

    /// A context costs memory, so a GPU gets one only once there is a compiler that may serve it.
    void try_out(const GpuCompiler& compiler) {
        const std::string image = compiler.compile_trial();
        try {
            driver().retain_context(&context_, device_);
            driver().set_context(context_);
            open_queue(0, compiler.target.architecture >= 90);
        } catch (const RunError& error) {
            throw GpuUnavailable("{} did not open: {} Free it, or choose another with CUDA_VISIBLE_DEVICES.",
                                 label(), error.what());
        }
        void* const scratch = main_.sums.get();
        const UntypedKernel trial = load(image)("run_trial", sizeof scratch);
        trial(static_cast<const void*>(&scratch), {.items = 1});
        CudaDevice::synchronize();
    }

    [[nodiscard]] Module load(const std::string& image) const {
        return [module = load_image(image), kernels = main_](
                   const std::string& name, std::size_t /*argument_bytes*/) -> UntypedKernel {
            void* function = nullptr;
            driver().get_function(&function, module.get(), name.c_str());
            return [module, function, kernels](const void* arguments, const Launch& launch) {
                kernels.queue(function, arguments, launch);
            };
        };
    }

    void* stream_of(Queue queue) {
        if (queue == Queue::side && !side_) side_ = make_stream(-1);
        return (queue == Queue::side ? side_ : main_.stream).get();
    }

    /// Lets this GPU and another reach each other's memory.
    void join(int other) const {
        if (other == device_) return;
        std::array<void*, 2> contexts = {};
        driver().retain_context(contexts.data(), other);
        driver().retain_context(&contexts[1], device_);
        for (const int side : {0, 1}) {
            driver().set_context(contexts.at(side));
            driver().enable_peer.ignoring_failure(contexts.at(1 - side), 0);
        }
    }

    int gpu_;
    int device_;
    void* context_ = nullptr;
    KernelQueue main_;
    std::shared_ptr<void> side_;
    GpuCompiler compiler_;  ///< choosing it uses all before it
    std::shared_ptr<BlockPool> blocks_ =
        make_block_pool(compiler_, CudaDevice::name(), CudaDevice::free_bytes());
};

}  // namespace

GpuTrial try_gpu(int gpu) {
    try {
        auto device = std::make_unique<CudaDevice>(gpu);
        std::string compiler = device->compiler().describe();
        return {std::move(device), std::move(compiler)};
    } catch (const NoGpu& error) {
        return {.why_not = error.what(), .is_present = false};
    } catch (const RunError& error) {
        return {.why_not = error.what()};
    }
}

void go_without_gpu(DeviceChoice choice, const GpuTrial& failed) {
    if (choice == DeviceChoice::gpu)
        throw RunError("no GPU can be used: {} Use --device cpu or auto.", failed.why_not);
    if (failed.is_present) warn(fmt::format("the CPU is used in place of the GPU: {}", failed.why_not));
}

std::vector<std::string> gpu_identities() {
    try {
        std::vector identities(gpu_count(), std::string(16, ' '));
        for (int gpu = 0; gpu < std::ssize(identities); ++gpu)
            driver().get_identity(identities[gpu].data(), device_at(gpu));
        return identities;
    } catch (const RunError&) {
        return {};
    }
}

}  // namespace tecido
