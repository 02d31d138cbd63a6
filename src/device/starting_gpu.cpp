#include "device/starting_gpu.hpp"

#include <future>

#include "device/cuda_device.hpp"
#include "device/cuda_driver.hpp"

namespace tecido {

namespace {

class StartingGpu final : public Device {
public:
    [[nodiscard]] bool is_gpu() const override { return true; }
    [[nodiscard]] VectorShape shape(Precision /*precision*/) const override { return gpu_shape; }
    [[nodiscard]] bool can_compile() const override { return true; }

    [[nodiscard]] std::string name() const override { return opened().name(); }
    [[nodiscard]] double free_bytes() const override { return opened().free_bytes(); }
    Buffer allocate(std::size_t bytes) override { return opened().allocate(bytes); }
    void upload(void* to, const void* from, std::size_t bytes) override { opened().upload(to, from, bytes); }
    void download(void* to, const void* from, std::size_t bytes) override {
        opened().download(to, from, bytes);
    }
    void synchronize() override { opened().synchronize(); }
    Transfers& transfers() override { return opened().transfers(); }
    [[nodiscard]] std::unique_ptr<Device> open_sibling(int distance) const override {
        return opened().open_sibling(distance);
    }
    [[nodiscard]] std::unique_ptr<Device> open_side_queue() const override {
        return opened().open_side_queue();
    }
    [[nodiscard]] std::unique_ptr<Device> open_block() const override { return opened().open_block(); }
    [[nodiscard]] std::string complete_source(const std::string& source, Precision precision) const override {
        return opened().complete_source(source, precision);
    }
    Module compile(const std::string& source, Precision precision) override {
        return opened().compile(source, precision);
    }

private:
    /// The driver's context outlives the other thread's device, so a second one opens at once.
    [[nodiscard]] Device& opened() const {
        if (starting_.valid() && starting_.get()) gpu_ = try_gpu(0).device;
        if (!gpu_) throw GpuDidNotStart("the GPU did not start.");
        return *gpu_;
    }

    mutable std::future<bool> starting_ =
        std::async(std::launch::async, [] { return try_gpu(0).device != nullptr; });
    mutable std::unique_ptr<Device> gpu_;
};

}  // namespace

std::unique_ptr<Device> start_gpu() {
    try {
        driver();
    } catch (const RunError&) {
        return nullptr;
    }
    return std::make_unique<StartingGpu>();
}

}  // namespace tecido
