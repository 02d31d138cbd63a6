#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/index_range.hpp"

namespace tecido {

/// In `mixed`, arithmetic is single precision and slow states carry a second float.
enum class Precision { mixed, full };

constexpr std::size_t scalar_bytes(Precision precision) { return precision == Precision::mixed ? 4 : 8; }

/// Memory on a device. On a GPU the address means nothing to the host.
using Buffer = std::shared_ptr<std::byte>;

struct Launch {
    int items = 0;
    /// Lets the device start at the last item, whose data the launch before left in its cache.
    bool backwards = false;
    /// The work of one item, in additions, roughly; little work in all is not worth waking threads.
    int cost = 4;
    bool sums = false;  ///< a summing kernel sets this itself
    int first = 0;      ///< the number of the first item
    /// If set, turns the sums of these items into the totals, for which the host waits.
    std::function<void(std::span<double> sums)> combine = {};
};

/// A kernel as a device sees it: `arguments` points to a struct whose type only the compiled code knows.
using UntypedKernel = std::function<void(const void* arguments, const Launch& launch)>;

/// Compiled code; gives its kernels by name.
using Module = std::function<UntypedKernel(const std::string& name, std::size_t argument_bytes)>;

/// A kernel of a KernelModule. It may outlive the module.
template <class Arguments>
class Kernel {
public:
    Kernel() = default;
    explicit Kernel(std::shared_ptr<const UntypedKernel> untyped) : untyped_(std::move(untyped)) {}

    /// Queues the kernel. The arguments are copied at once.
    void operator()(const Arguments& arguments, const Launch& launch) const {
        (*untyped_)(&arguments, launch);
    }

    /// The same for a launch that has only items and a `cost`.
    void run(const Arguments& arguments, IndexRange items, int cost = 16) const {
        (*this)(arguments, {.items = items.size(), .cost = cost, .first = items.begin});
    }
    void run(const Arguments& arguments, std::int64_t items, int cost = 16) const {
        run(arguments, IndexRange{0, static_cast<int>(items)}, cost);
    }

private:
    std::shared_ptr<const UntypedKernel> untyped_;
};

/// How kernels see a device's vector units.
struct VectorShape {
    int lanes = 1;        ///< nodes in one item of a launch
    int tile = 1;         ///< nodes whose values of one variable lie together
    int table_group = 1;  ///< columns of a table that are read at once
};

class Transfers;

/// A CPU or a GPU. Work runs in the order in which it is queued.
class Device {
public:
    virtual ~Device() = default;

    [[nodiscard]] virtual bool is_gpu() const = 0;
    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual double free_bytes() const = 0;
    [[nodiscard]] virtual VectorShape shape(Precision precision) const = 0;

    /// Memory filled with zeros.
    virtual Buffer allocate(std::size_t bytes) = 0;
    virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
    /// Waits for queued work, then copies.
    virtual void download(void* to, const void* from, std::size_t bytes) = 0;
    virtual void synchronize() = 0;
    virtual Transfers& transfers() = 0;
    /// A device for the calling thread: the GPU so many after this one, in a ring, or the same CPU.
    [[nodiscard]] virtual std::unique_ptr<Device> open_sibling(int distance) const = 0;
    /// The same device with a queue of its own, for small work that is to run beside this one's and go first.
    /// Marks order the two.
    [[nodiscard]] virtual std::unique_ptr<Device> open_side_queue() const { return open_sibling(0); }
    /// A device for the calling thread, which is one of many that each have a small run. See BlockDevice.
    [[nodiscard]] virtual std::unique_ptr<Device> open_block() const { return open_sibling(0); }

    /// False on a CPU without a C++ compiler.
    [[nodiscard]] virtual bool can_compile() const = 0;
    /// The text that `compile` gives the compiler: the dialect's settings and all headers written out.
    [[nodiscard]] virtual std::string complete_source(const std::string& source,
                                                      Precision precision) const = 0;
    /// Compiles a source that includes kernel headers, or takes it from the cache. Several threads may.
    virtual Module compile(const std::string& source, Precision precision) = 0;

    /// How many times its own share of a run all devices hold together.
    double pool_size = 1;
};

enum class DeviceChoice { automatic, cpu, gpu };

/// With `automatic`, the GPU if one can be used; if not, `why_not_gpu` is told the reason.
std::unique_ptr<Device> open_device(DeviceChoice choice, std::string* why_not_gpu = nullptr, int gpu = 0);

/// What tells each visible GPU from all others in the world. None if there is no driver.
std::vector<std::string> gpu_identities();

template <class T>
Buffer upload_array(Device& device, const std::vector<T>& values) {
    Buffer buffer = device.allocate(values.size() * sizeof(T));
    device.upload(buffer.get(), values.data(), values.size() * sizeof(T));
    return buffer;
}

/// Copies some of the values, and gives the address that the first of them all would have.
template <class T>
Buffer upload_range(Device& device, const std::vector<T>& values, std::size_t begin, std::size_t end) {
    Buffer buffer = device.allocate((end - begin) * sizeof(T));
    device.upload(buffer.get(), values.data() + begin, (end - begin) * sizeof(T));
    return {buffer, buffer.get() - begin * sizeof(T)};
}

/// An array of float or double on a device, seen as doubles from the host.
class ScalarArray {
public:
    ScalarArray() = default;
    /// `margin` zeros lie before and after, for stencils that reach past the ends. Entries are numbered
    /// from `begin`.
    ScalarArray(Device& device, Precision precision, std::size_t size, std::size_t margin = 0,
                std::int64_t begin = 0);
    ScalarArray(Device& device, Precision precision, std::span<const double> values);

    /// Shares `size` of the entries, from `offset` after the first on, and numbers them from `begin` again.
    [[nodiscard]] ScalarArray row(std::size_t offset, std::size_t size) const {
        ScalarArray part = *this;
        part.margin_ += offset;
        part.size_ = size;
        return part;
    }

    [[nodiscard]] void* data(std::size_t first = 0) const;
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t begin() const { return begin_; }
    [[nodiscard]] Precision precision() const { return precision_; }

    void write(std::size_t first, std::span<const double> values);
    void write_floats(std::span<const float> all);
    void fill(double value);
    /// Another on the same device, without the margins.
    [[nodiscard]] ScalarArray copy() const;
    /// From an array of the same size and precision.
    void copy_from(const ScalarArray& other);
    [[nodiscard]] std::vector<double> read(std::size_t first, std::size_t count) const;
    [[nodiscard]] std::vector<double> read_all() const { return read(begin_, size_); }
    [[nodiscard]] std::vector<float> read_floats() const;

private:
    Device* device_ = nullptr;
    Precision precision_ = Precision::full;
    std::size_t size_ = 0;
    std::size_t margin_ = 0;
    std::size_t begin_ = 0;
    Buffer buffer_;
};

}  // namespace tecido
