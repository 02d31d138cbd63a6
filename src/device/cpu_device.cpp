#include "device/cpu_device.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "device/host_compiler.hpp"
#include "device/kernel_source.hpp"
#include "device/kernels/cpu_dialect.hpp"
#include "device/shared_library.hpp"
#include "device/thread_governor.hpp"
#include "device/transfers.hpp"

namespace tecido {

namespace {

int widest_vector_bytes() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq")) return 64;
    if (__builtin_cpu_supports("avx2")) return 32;
#endif
    return 16;
}

/// Waking a thread takes about as long as this many additions.
constexpr std::int64_t least_work = 8000;

bool is_worth_threads(const Launch& launch) {
    return launch.items > 1 && std::int64_t{launch.items} * launch.cost >= 2 * least_work;
}

/// Calls `work(begin, end)` for an even share of some range on each thread that pays. Each keeps its share
/// from launch to launch, so that its cache stays useful.
template <class Work>
void share_out(const Launch& launch, std::int64_t count, const Work& work) {
    thread_local ThreadGovernor governor;
    if (!is_worth_threads(launch) || thread_count() == 1) return work(0, count);
    const double start_s = omp_get_wtime();
    const int threads = governor.threads(thread_count(), start_s);
    if (threads == 1) return work(0, count);
    double work_s = 0;
#pragma omp parallel num_threads(threads) reduction(+ : work_s)
    {
        work_s = -omp_get_wtime();
        work(count * omp_get_thread_num() / omp_get_num_threads(),
             count * (omp_get_thread_num() + 1) / omp_get_num_threads());
        work_s += omp_get_wtime();
    }
    const double end_s = omp_get_wtime();
    governor.note(work_s, end_s - start_s, end_s);
}

/// The parts are fixed, so the totals do not depend on the number of threads.
void run_summing(const HostWork& work, const void* arguments, const Launch& launch) {
    constexpr int part_items = 128;
    std::vector<std::array<double, kernel::most_sums>> parts((launch.items - 1) / part_items + 1);
    share_out(launch, std::ssize(parts), [&](std::int64_t first, std::int64_t last) {
        for (auto part = static_cast<int>(first); part < last; ++part) {
            const int begin = launch.first + part * part_items;
            work(arguments, begin, begin + std::min(part_items, launch.items - part * part_items),
                 parts[part].data());
        }
    });
    std::array<double, kernel::most_sums> totals = {};
    for (const auto& sums : parts) std::ranges::transform(totals, sums, totals.begin(), std::plus());
    if (launch.combine) launch.combine(totals);
    work(arguments, -1, -1, totals.data());
}

class CpuDevice final : public Device, Transfers {
public:
    explicit CpuDevice(const CpuOptions& options)
        : vector_bytes_(options.vector_bytes > 0 ? options.vector_bytes : widest_vector_bytes()),
          compiler_(options.use_compiler ? find_host_compiler() : std::nullopt) {}

    [[nodiscard]] bool is_gpu() const override { return false; }

    [[nodiscard]] std::string name() const override {
        const std::string model = processor_property("model name");
        return fmt::format("{}, {} thread{}, {}-bit vectors", model.empty() ? "CPU" : model, thread_count(),
                           thread_count() == 1 ? "" : "s", 8 * vector_bytes_);
    }

    [[nodiscard]] double free_bytes() const override { return available_host_bytes(); }

    [[nodiscard]] VectorShape shape(Precision precision) const override {
        const int lanes =
            can_compile() ? vector_bytes_ / static_cast<int>(scalar_bytes(precision)) : kernel::lanes;
        return {lanes, lanes, lanes};
    }

    Buffer allocate(std::size_t bytes) override {
        // Threads that map memory wait for each other.
        if (constexpr std::size_t line = 64; bytes < 1 << 21) {
            const auto heap = std::make_shared<std::vector<std::byte>>(bytes + 2 * line);
            return {heap, heap->data() + -reinterpret_cast<std::uintptr_t>(heap->data()) % line};
        }
        void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) throw RunError("out of memory when asking for {}.", format_bytes(bytes));
        madvise(memory, bytes, MADV_HUGEPAGE);
        return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
    }

    void upload(void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) std::memcpy(to, from, bytes);
    }
    void download(void* to, const void* from, std::size_t bytes) override { upload(to, from, bytes); }
    void synchronize() override {}

    Transfers& transfers() override { return *this; }
    Buffer allocate_on_host(std::size_t bytes) override { return allocate(bytes); }
    void copy(Queue /*queue*/, const Copy& copy) override {
        for (std::size_t row = 0; row < copy.rows; ++row)
            upload(static_cast<std::byte*>(copy.to) + row * copy.to_pitch,
                   static_cast<const std::byte*>(copy.from) + row * copy.from_pitch, copy.bytes);
    }
    [[nodiscard]] std::unique_ptr<Device> open_sibling(int /*distance*/) const override {
        return std::make_unique<CpuDevice>(*this);
    }

    [[nodiscard]] bool can_compile() const override { return compiler_.has_value(); }

    [[nodiscard]] std::string complete_source(const std::string& source, Precision precision) const override {
        return assemble_source(source, precision, shape(precision), false);
    }

    Module compile(const std::string& source, Precision precision) override {
        const SharedLibrary library(compile_for_host(compiler_.value(), complete_source(source, precision)));
        return [library](const std::string& name, std::size_t /*argument_bytes*/) {
            return make_host_kernel(library.function<void(const void*, int, int, double*)>(name));
        };
    }

private:
    int vector_bytes_;
    std::optional<std::filesystem::path> compiler_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const CpuOptions& options) {
    return std::make_unique<CpuDevice>(options);
}

UntypedKernel make_host_kernel(HostWork work) {
    return [work = std::move(work)](const void* arguments, const Launch& launch) {
        if (launch.sums) {
            run_summing(work, arguments, launch);
            return;
        }
        constexpr std::int64_t stride = 512;
        share_out(launch, launch.items, [&](std::int64_t first, std::int64_t last) {
            for (std::int64_t done = 0; done < last - first; done += stride) {
                const std::int64_t size = std::min(stride, last - first - done);
                const std::int64_t begin =
                    launch.first + (launch.backwards ? last - done - size : first + done);
                work(arguments, static_cast<int>(begin), static_cast<int>(begin + size), nullptr);
            }
        });
    };
}

}  // namespace tecido
