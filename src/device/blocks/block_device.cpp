#include "device/blocks/block_device.hpp"

#include <cstring>
#include <semaphore>
#include <thread>

#include "base/job.hpp"
#include "base/log.hpp"
#include "base/memo.hpp"
#include "device/blocks/block_program.hpp"
#include "device/blocks/command_list.hpp"
#include "device/cuda_device.hpp"
#include "device/cuda_driver.hpp"
#include "device/kernel_source.hpp"
#include "device/transfers.hpp"

namespace tecido {

/// What the driver is slow to make, and cannot release without waiting for all blocks.
struct BlockLane {
    static constexpr std::size_t command_words = std::size_t{48} * kernel::window_words;
    static constexpr std::size_t staging_bytes = 1 << 19;

    std::shared_ptr<void> stream = make_stream(0);
    Buffer on_host = allocate_pinned(staging_bytes + command_words * sizeof(kernel::CommandWord));
    std::vector<std::pair<Buffer, std::size_t>> chunks;  ///< of the GPU's memory, with their bytes
};

struct ReplayKernel {
    std::shared_ptr<void> module;
    void* function = nullptr;
};

struct BlockPool {
    BlockPool(GpuCompiler own_compiler, std::string own_name, double own_free_bytes)
        : compiler(own_compiler), name(std::move(own_name)), free_bytes(own_free_bytes) {}

    GpuCompiler compiler;
    std::string name;
    double free_bytes;
    Memo<ReplayKernel> kernels{64};
    std::counting_semaphore<> free_blocks{most_blocks};
    std::mutex lending;
    std::vector<BlockLane> idle_lanes;
};

namespace {

BlockLane borrow_lane(BlockPool& pool) {
    std::unique_lock lock(pool.lending);
    if (pool.idle_lanes.empty()) {
        lock.unlock();
        return {};
    }
    BlockLane lane = std::move(pool.idle_lanes.back());
    pool.idle_lanes.pop_back();
    return lane;
}

/// Waits for a block to be free, and holds it.
class BlockTurn {
public:
    explicit BlockTurn(BlockPool& pool) : pool_(pool) { pool.free_blocks.acquire(); }
    ~BlockTurn() { pool_.free_blocks.release(); }
    BlockTurn(const BlockTurn&) = delete;
    BlockTurn& operator=(const BlockTurn&) = delete;

private:
    BlockPool& pool_;
};

/// The queue and the memory of one run, which its devices, kernels and buffers hold.
class BlockQueue {
public:
    explicit BlockQueue(std::shared_ptr<BlockPool> pool) : pool_(std::move(pool)) {}
    ~BlockQueue() {
        const std::scoped_lock lock(pool_->lending);
        pool_->idle_lanes.push_back(std::move(lane_));
    }
    BlockQueue(const BlockQueue&) = delete;
    BlockQueue& operator=(const BlockQueue&) = delete;

    /// Of zeros. The size is a multiple of 256.
    std::byte* take_memory(std::size_t bytes) {
        std::byte* start = find_room(bytes);
        copy({start, nullptr, bytes});
        return start;
    }
    void return_memory(std::byte* start, std::size_t bytes) {
        const std::scoped_lock lock(returning_);
        returned_.emplace(bytes, start);
    }

    int add_kernel(const std::string& source, Precision precision, const std::string& name) {
        replay_ = {};
        return program_.add(source, precision, name);
    }
    void launch(int kernel, std::span<const std::byte> arguments, int first, int items) {
        while (!commands_.add(kernel, arguments, first, items)) finish();
        needs_program_ = needs_program_ || kernel != BlockProgram::copy_kernel;
    }
    void copy(const Copy& copy) {
        const auto offset = [](std::size_t size) { return static_cast<kernel::Offset>(size); };
        const std::array arguments{kernel::BlockCopy{copy.to, copy.from, offset(copy.bytes),
                                                     offset(copy.rows), offset(copy.to_pitch),
                                                     offset(copy.from_pitch)}};
        launch(BlockProgram::copy_kernel, std::as_bytes(std::span(arguments)), 0, 0);
    }
    /// Room on the host for one end of the next copy.
    std::byte* stage(std::size_t bytes) {
        if (staged_bytes_ + bytes > BlockLane::staging_bytes) {
            finish();
            staged_bytes_ = 0;
        }
        return lane_.on_host.get() + std::exchange(staged_bytes_, staged_bytes_ + (bytes + 15) / 16 * 16);
    }

    /// Replays what has been recorded, and waits for it.
    void finish() {
        const kernel::ReplayArguments arguments{room_.data(), sums_, commands_.close()};
        if (arguments.windows == 0) return;
        if (std::exchange(needs_program_, false) && !replay_.module) replay_ = compile(program_);
        // Copies alone must not have a program compiled before it is whole.
        const ReplayKernel replay = replay_.module ? replay_ : compile(BlockProgram());
        const CudaDriver::LaunchConfig config{
            {1, 1, 1}, {kernel::block_threads, 1, 1}, 0, lane_.stream.get()};
        const void* parameters = &arguments;
        driver().launch(&config, replay.function, &parameters, nullptr);
        // The driver would spin, and there are far more waiting threads than cores.
        for (const Stopwatch clock;
             driver().query_stream.status(lane_.stream.get()) == CudaDriver::not_ready;)
            std::this_thread::sleep_for(
                std::chrono::duration<double>(std::clamp(clock.elapsed_s() / 3, 3e-5, 5e-3)));
        driver().finish_stream(lane_.stream.get());
    }

private:
    std::byte* find_room(std::size_t bytes) {
        constexpr std::size_t usual_chunk_bytes = 1 << 23;
        const std::scoped_lock lock(returning_);
        if (const auto returned = returned_.extract(bytes)) return returned.mapped();
        for (std::size_t chunk = 0;; ++chunk) {
            if (const std::size_t size = std::max(bytes, usual_chunk_bytes); chunk == lane_.chunks.size())
                lane_.chunks.emplace_back(allocate_on_gpu(size), size);
            used_bytes_.resize(lane_.chunks.size());
            if (std::size_t& used = used_bytes_[chunk]; used + bytes <= lane_.chunks[chunk].second)
                return lane_.chunks[chunk].first.get() + std::exchange(used, used + bytes);
        }
    }

    ReplayKernel compile(const BlockProgram& program) {
        return pool_->kernels.get(program.identity(), [&] {
            const GpuCompiler& compiler = pool_->compiler;
            ReplayKernel replay{load_image(compiler.nvrtc.compile_cached(program.source(), compiler.target))};
            driver().get_function(&replay.function, replay.module.get(), "replay");
            return replay;
        });
    }

    std::shared_ptr<BlockPool> pool_;
    BlockTurn turn_{*pool_};
    BlockLane lane_ = borrow_lane(*pool_);
    std::span<kernel::CommandWord> room_{
        reinterpret_cast<kernel::CommandWord*>(lane_.on_host.get() + BlockLane::staging_bytes),
        BlockLane::command_words};
    CommandList commands_{room_};
    std::size_t staged_bytes_ = 0;
    BlockProgram program_;
    ReplayKernel replay_;  ///< of that, once it has been needed
    bool needs_program_ = false;
    std::vector<std::size_t> used_bytes_;  ///< by chunk
    std::mutex returning_;
    std::multimap<std::size_t, std::byte*> returned_;
    double* sums_ = reinterpret_cast<double*>(take_memory(256));
};

class BlockDevice final : public Device, Transfers {
public:
    explicit BlockDevice(std::shared_ptr<BlockPool> pool, std::shared_ptr<BlockQueue> queue = nullptr)
        : pool_(std::move(pool)), taken_(std::move(queue)) {}

    [[nodiscard]] bool is_gpu() const override { return true; }
    [[nodiscard]] std::string name() const override { return pool_->name; }
    [[nodiscard]] double free_bytes() const override { return pool_->free_bytes; }
    [[nodiscard]] VectorShape shape(Precision /*precision*/) const override { return gpu_shape; }

    Buffer allocate(std::size_t bytes) override {
        bytes = (bytes / 256 + 1) * 256;
        return {own_queue()->take_memory(bytes),
                [queue = own_queue(), bytes](std::byte* start) { queue->return_memory(start, bytes); }};
    }

    void upload(void* to, const void* from, std::size_t bytes) override {
        for (std::size_t done = 0; done < bytes; done += piece_bytes) {
            const std::size_t size = std::min(piece_bytes, bytes - done);
            const void* staged =
                std::memcpy(own_queue()->stage(size), static_cast<const std::byte*>(from) + done, size);
            own_queue()->copy({static_cast<std::byte*>(to) + done, staged, size});
        }
    }

    void download(void* to, const void* from, std::size_t bytes) override {
        for (std::size_t done = 0; done < bytes; done += piece_bytes) {
            const std::size_t size = std::min(piece_bytes, bytes - done);
            std::byte* staged = own_queue()->stage(size);
            own_queue()->copy({staged, static_cast<const std::byte*>(from) + done, size});
            own_queue()->finish();
            std::memcpy(static_cast<std::byte*>(to) + done, staged, size);
        }
    }

    /// All work is in one order, and the host sees it only through downloads. So this waits only for a block.
    void synchronize() override { own_queue(); }

    Transfers& transfers() override { return *this; }
    Buffer allocate_on_host(std::size_t bytes) override { return allocate_pinned(bytes); }
    void copy(Queue /*queue*/, const Copy& copy) override { own_queue()->copy(copy); }

    [[nodiscard]] std::unique_ptr<Device> open_sibling(int /*distance*/) const override {
        return std::make_unique<BlockDevice>(pool_, own_queue());
    }

    [[nodiscard]] bool can_compile() const override { return true; }
    [[nodiscard]] std::string complete_source(const std::string& source, Precision precision) const override {
        return assemble_source(source, precision, gpu_shape, true);
    }

    Module compile(const std::string& source, Precision precision) override {
        return [this, source, precision](const std::string& name, std::size_t bytes) -> UntypedKernel {
            return [queue = own_queue(), bytes, kernel = own_queue()->add_kernel(source, precision, name)](
                       const void* arguments, const Launch& launch) {
                if (launch.items > 0)
                    queue->launch(kernel, {static_cast<const std::byte*>(arguments), bytes}, launch.first,
                                  launch.items);
            };
        };
    }

private:
    static constexpr std::size_t piece_bytes = BlockLane::staging_bytes / 4;

    /// A run is prepared without a block, and waits for one when it first needs it.
    const std::shared_ptr<BlockQueue>& own_queue() const {
        if (!taken_) {
            taken_ = std::make_shared<BlockQueue>(pool_);
            stop_if_asked();
        }
        return taken_;
    }

    std::shared_ptr<BlockPool> pool_;
    mutable std::shared_ptr<BlockQueue> taken_;
};

}  // namespace

std::shared_ptr<BlockPool> make_block_pool(GpuCompiler compiler, std::string name, double free_bytes) {
    return std::make_shared<BlockPool>(compiler, std::move(name), free_bytes);
}

std::unique_ptr<Device> open_block_device(const std::shared_ptr<BlockPool>& pool) {
    return std::make_unique<BlockDevice>(pool);
}

}  // namespace tecido
