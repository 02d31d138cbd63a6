#pragma once

#include <array>
#include <cstddef>
#include <string>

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
            : driver_(driver), name_(name), unchecked_(driver->library_.function<int(Parameters...)>(name)) {}

        void operator()(Parameters... arguments) const { driver_->check(unchecked_(arguments...), name_); }
        /// For releasing things, when a failure could change nothing.
        void ignoring_failure(Parameters... arguments) const { unchecked_(arguments...); }

    private:
        const CudaDriver* driver_;
        const char* name_;
        int (*unchecked_)(Parameters...);
    };

public:
    CudaDriver() = default;
    CudaDriver(const CudaDriver&) = delete;
    CudaDriver& operator=(const CudaDriver&) = delete;

    // The layouts and numbers of CUlaunchAttribute, CUlaunchConfig and CUdevice_attribute.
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
    static constexpr int programmatic_stream_serialization = 6;
    static constexpr int compute_capability_major = 75;
    static constexpr int compute_capability_minor = 76;

    Call<unsigned> initialise{this, "cuInit"};
    Call<int*> get_version{this, "cuDriverGetVersion"};
    Call<int*, int> get_device{this, "cuDeviceGet"};
    Call<char*, int, int> get_name{this, "cuDeviceGetName"};
    Call<int*, int, int> get_attribute{this, "cuDeviceGetAttribute"};
    Call<void**, int> retain_context{this, "cuDevicePrimaryCtxRetain"};
    Call<void*> set_context{this, "cuCtxSetCurrent"};
    Call<> synchronize{this, "cuCtxSynchronize"};
    Call<std::size_t*, std::size_t*> get_memory{this, "cuMemGetInfo_v2"};
    Call<void**, std::size_t> allocate{this, "cuMemAlloc_v2"};
    Call<void*> release{this, "cuMemFree_v2"};
    Call<void*, unsigned char, std::size_t> fill{this, "cuMemsetD8_v2"};
    Call<void*, const void*, std::size_t> upload{this, "cuMemcpyHtoD_v2"};
    Call<void*, const void*, std::size_t> download{this, "cuMemcpyDtoH_v2"};
    Call<void**, const void*> load_module{this, "cuModuleLoadData"};
    Call<void*> unload_module{this, "cuModuleUnload"};
    Call<void**, void*, const char*> get_function{this, "cuModuleGetFunction"};
    Call<const LaunchConfig*, void*, const void**, void**> launch{this, "cuLaunchKernelEx"};
};

}  // namespace tecido
