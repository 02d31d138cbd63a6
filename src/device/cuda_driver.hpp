#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "base/error.hpp"
#include "device/device.hpp"
#include "device/shared_library.hpp"

namespace tecido {

/// The few calls of the CUDA driver API that tecido makes, loaded at run time so that building needs
/// no toolkit and running needs no GPU. Each throws RunError on failure.
class CudaDriver {
    SharedLibrary library_{"libcuda.so.1"};

    void check(int status, const char* name) const;

    template <class... Parameters>
    class Call {
    public:
        Call(const CudaDriver* driver, const char* name)
            : driver_(driver),
              name_(name),
              unchecked_(driver->library_.optional_function<int(Parameters...)>(name)) {}

        void operator()(Parameters... arguments) const { driver_->check(status(arguments...), name_); }
        /// An old driver lacks some calls, and must still load to tell its version.
        [[nodiscard]] int status(Parameters... arguments) const {
            return unchecked_ == nullptr ? not_supported : unchecked_(arguments...);
        }
        /// For releasing things, when a failure could change nothing.
        void ignoring_failure(Parameters... arguments) const { static_cast<void>(status(arguments...)); }

    private:
        const CudaDriver* driver_;
        const char* name_;
        int (*unchecked_)(Parameters...);
    };

public:
    CudaDriver() = default;
    CudaDriver(const CudaDriver&) = delete;
    CudaDriver& operator=(const CudaDriver&) = delete;

    // The layouts and numbers of CUlaunchAttribute, CUlaunchConfig, CUDA_MEMCPY3D, CUresult and
    // CUdevice_attribute.
    struct LaunchAttribute {
        int id;
        alignas(8) std::array<int, 16> value;
    };
    struct LaunchConfig {
        std::array<unsigned, 3> grid;
        std::array<unsigned, 3> block;
        unsigned shared_bytes;
        void* stream;
        const LaunchAttribute* attributes;
        unsigned attribute_count;
    };
    struct BoxCopy {
        struct End {
            std::array<std::size_t, 4> corner_and_level = {};
            int memory_type = 4;  ///< unified
            const void* on_host = nullptr;
            const void* address = nullptr;
            void* array = nullptr;
            void* reserved = nullptr;
            std::size_t pitch = 0;
            std::size_t rows = 0;
        };
        End from, to;
        std::size_t bytes, rows, layers;
    };
    static constexpr int stub_library = 34;
    static constexpr int no_device = 100;
    static constexpr int not_ready = 600;
    static constexpr int not_supported = 801;
    static constexpr unsigned non_blocking_stream = 1;
    static constexpr unsigned untimed_event = 2;
    static constexpr unsigned portable_memory = 1;
    static constexpr int programmatic_stream_serialization = 6;
    static constexpr int compute_capability_major = 75;
    static constexpr int compute_capability_minor = 76;

    Call<unsigned> initialise{this, "cuInit"};
    Call<int*> get_version{this, "cuDriverGetVersion"};
    Call<int*> count_devices{this, "cuDeviceGetCount"};
    Call<char*, int> get_identity{this, "cuDeviceGetUuid_v2"};
    Call<int*, int> get_device{this, "cuDeviceGet"};
    Call<char*, int, int> get_name{this, "cuDeviceGetName"};
    Call<int*, int, int> get_attribute{this, "cuDeviceGetAttribute"};
    Call<void**, int> retain_context{this, "cuDevicePrimaryCtxRetain"};
    Call<void*> set_context{this, "cuCtxSetCurrent"};
    Call<> synchronize{this, "cuCtxSynchronize"};
    Call<std::size_t*, std::size_t*> get_memory{this, "cuMemGetInfo_v2"};
    Call<void**, std::size_t> allocate{this, "cuMemAlloc_v2"};
    Call<void*> release{this, "cuMemFree_v2"};
    Call<void**, std::size_t, unsigned> allocate_on_host{this, "cuMemHostAlloc"};
    Call<void*> release_on_host{this, "cuMemFreeHost"};
    // The last argument of these is a stream.
    Call<void*, unsigned char, std::size_t, void*> fill{this, "cuMemsetD8Async"};
    Call<void*, const void*, std::size_t, void*> upload{this, "cuMemcpyHtoDAsync_v2"};
    Call<void*, const void*, std::size_t, void*> download{this, "cuMemcpyDtoHAsync_v2"};
    Call<void*, const void*, std::size_t, void*> copy{this, "cuMemcpyAsync"};
    Call<const BoxCopy*, void*> copy_box{this, "cuMemcpy3DAsync_v2"};
    Call<void*, void*> record_event{this, "cuEventRecord"};
    Call<void*> finish_stream{this, "cuStreamSynchronize"};
    Call<void*> query_stream{this, "cuStreamQuery"};
    Call<void*> destroy_stream{this, "cuStreamDestroy_v2"};

    Call<void**, unsigned, int> create_stream{this, "cuStreamCreateWithPriority"};
    Call<void*, void*, unsigned> await_event{this, "cuStreamWaitEvent"};
    Call<void**, unsigned> create_event{this, "cuEventCreate"};
    Call<void*> finish_event{this, "cuEventSynchronize"};
    Call<void*> destroy_event{this, "cuEventDestroy_v2"};
    Call<void*, unsigned> enable_peer{this, "cuCtxEnablePeerAccess"};
    Call<void**, const void*> load_module{this, "cuModuleLoadData"};
    Call<void*> unload_module{this, "cuModuleUnload"};
    Call<void**, void*, const char*> get_function{this, "cuModuleGetFunction"};
    Call<const LaunchConfig*, void*, const void**, void**> launch{this, "cuLaunchKernelEx"};
};

/// The process sees no GPU, as against one that it cannot use.
struct NoGpu : RunError {
    using RunError::RunError;
};

/// Throws NoGpu if none is installed.
const CudaDriver& driver();

// These are made in the calling thread's context, and release themselves.
std::shared_ptr<void> make_stream(int priority);
Buffer allocate_on_gpu(std::size_t bytes);
Buffer allocate_pinned(std::size_t bytes);
std::shared_ptr<void> load_image(const std::string& image);

}  // namespace tecido
