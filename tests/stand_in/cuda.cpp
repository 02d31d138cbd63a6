// A stand-in for NVIDIA's driver, libcuda.so.1. It keeps memory and checks images, but runs no kernel.
//
//   STAND_IN_GPUS         the architecture of each GPU, as in "70,90"
//   STAND_IN_DRIVER       the CUDA version, as in 12090 (default: 13000)
//   STAND_IN_FAIL         a call that fails
//   STAND_IN_LOG          a file that gets a line for each context, peer, module and copy of rows
//   CUDA_VISIBLE_DEVICES  as for the real one, by numbers

#include <elf.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace {

enum Status : int {
    success = 0,
    invalid_value = 1,
    unavailable = 46,
    no_device = 100,
    invalid_context = 201,
    no_binary_for_gpu = 209,
};

/// Set in every address of a GPU, so that the host, or an MPI, crashes on one as it would on a real one.
constexpr std::uintptr_t gpu_bit = std::uintptr_t{1} << 55;

char* on_host(std::uintptr_t address) {
    return reinterpret_cast<char*>(address & ~gpu_bit);  // NOLINT(performance-no-int-to-ptr)
}

std::string variable(const char* name, const char* otherwise = "") {
    const char* text = std::getenv(name);
    return text == nullptr ? otherwise : text;
}

std::vector<int> numbers_in(const std::string& list) {
    std::vector<int> numbers;
    std::istringstream words(list);
    for (std::string word; std::getline(words, word, ',');) numbers.push_back(std::stoi(word));
    return numbers;
}

std::vector<int> architectures() { return numbers_in(variable("STAND_IN_GPUS")); }

/// By their numbers in the machine, which also serve as CUdevice.
std::vector<int> visible_gpus() {
    std::vector<int> gpus = numbers_in(variable("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7"));
    std::erase_if(gpus, [](int gpu) { return gpu >= std::ssize(architectures()); });
    return gpus;
}

/// Each process notes a line once.
void note(const std::string& line) {
    static std::mutex mutex;
    static std::set<std::string> noted;
    const std::scoped_lock lock(mutex);
    if (noted.insert(line).second) std::ofstream(variable("STAND_IN_LOG"), std::ios::app) << line + "\n";
}

Status unless_failing(const char* call) { return variable("STAND_IN_FAIL") == call ? unavailable : success; }

/// A context is the number of its GPU, plus one.
thread_local std::intptr_t context = 0;

Status in_context() { return context == 0 ? invalid_context : success; }

template <class Value>
Status give(Value* result, Value value) {
    *result = value;
    return success;
}

/// CUDA_MEMCPY3D.
struct BoxCopy {
    struct End {
        std::array<std::size_t, 6> corner_level_type_and_host;
        std::uintptr_t address;
        std::array<void*, 2> array_and_reserved;
        std::size_t pitch, rows;
    };
    End from, to;
    std::size_t bytes, rows, layers;
};

}  // namespace

// The calls leave out last arguments that they do not read.
#pragma GCC visibility push(default)
extern "C" {

int cuGetErrorString(int status, const char** text) {
    return give<const char*>(
        text, status == no_binary_for_gpu ? "no kernel image is available" : "the stand-in refuses");
}
int cuInit() { return visible_gpus().empty() ? no_device : unless_failing("cuInit"); }
/// NVRTC 13 asks for it, to use the driver's cache, and crashes if the call is missing.
int cuGetExportTable() { return invalid_value; }
int cuDriverGetVersion(int* version) {
    return give(version, std::stoi(variable("STAND_IN_DRIVER", "13000")));
}
int cuDeviceGetCount(int* count) { return give(count, static_cast<int>(visible_gpus().size())); }
int cuDeviceGet(int* device, int index) { return give(device, visible_gpus().at(index)); }
int cuDeviceGetUuid_v2(char* identity, int device) {
    std::memset(identity, 'a' + device, 16);
    return success;
}
int cuDeviceGetName(char* name, int size, int device) {
    std::snprintf(name, size, "Stand-in %d", device);
    return success;
}
int cuDeviceGetAttribute(int* value, int attribute, int device) {
    const int architecture = architectures().at(device);
    if (attribute != 75 && attribute != 76) return invalid_value;
    return give(value, attribute == 75 ? architecture / 10 : architecture % 10);
}

int cuDevicePrimaryCtxRetain(std::intptr_t* made, int device) {
    note("context " + std::to_string(device));
    *made = device + 1;
    return unless_failing("cuDevicePrimaryCtxRetain");
}
int cuCtxSetCurrent(std::intptr_t current) { return give(&context, current); }
int cuCtxSynchronize() { return in_context(); }
int cuCtxEnablePeerAccess(std::intptr_t peer) {
    note("peer " + std::to_string(context - 1) + " " + std::to_string(peer - 1));
    return in_context();
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
    *free = *total = std::size_t{1} << 34;
    return in_context();
}
int cuMemAlloc_v2(std::uintptr_t* address, std::size_t bytes) {
    *address = reinterpret_cast<std::uintptr_t>(std::malloc(bytes)) | gpu_bit;
    return in_context();
}
int cuMemFree_v2(std::uintptr_t address) {
    std::free(on_host(address));
    return success;
}
int cuMemHostAlloc(void** address, std::size_t bytes) { return give(address, std::malloc(bytes)); }
int cuMemFreeHost(std::uintptr_t address) { return cuMemFree_v2(address); }
int cuMemsetD8Async(std::uintptr_t to, unsigned char value, std::size_t bytes) {
    std::memset(on_host(to), value, bytes);
    return in_context();
}
int cuMemcpyAsync(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) {
    std::memcpy(on_host(to), on_host(from), bytes);
    return in_context();
}
int cuMemcpyHtoDAsync_v2(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) {
    return cuMemcpyAsync(to, from, bytes);
}
int cuMemcpyDtoHAsync_v2(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) {
    return cuMemcpyAsync(to, from, bytes);
}
/// Its manual lets it refuse any pitch that cuMemAllocPitch did not give.
int cuMemcpy2DAsync_v2() { return invalid_value; }
int cuMemcpy3DAsync_v2(const BoxCopy* box) {
    if (box->layers != 1 || box->bytes > box->from.pitch || box->bytes > box->to.pitch) return invalid_value;
    note("rows");
    for (std::size_t row = 0; row < box->rows; ++row)
        cuMemcpyAsync(box->to.address + row * box->to.pitch, box->from.address + row * box->from.pitch,
                      box->bytes);
    return in_context();
}

int cuStreamCreateWithPriority(std::intptr_t* stream) { return give(stream, context); }
int cuStreamSynchronize() { return in_context(); }
int cuStreamQuery() { return in_context(); }
int cuStreamWaitEvent() { return in_context(); }
int cuStreamDestroy_v2() { return success; }
int cuEventCreate(std::intptr_t* event) { return give(event, context); }
int cuEventRecord(std::intptr_t event, std::intptr_t stream) {
    return event == stream ? success : invalid_value;
}
int cuEventSynchronize() { return success; }
int cuEventDestroy_v2() { return success; }

int cuModuleLoadData(std::intptr_t* module, const char* image) {
    if (context == 0) return invalid_context;
    const int own = architectures().at(context - 1);
    const bool is_ptx = std::strncmp(image, ELFMAG, SELFMAG) != 0;
    int architecture = 0;
    if (is_ptx) {
        const std::string_view target = ".target sm_";
        architecture = std::stoi(image + std::string_view(image).find(target) + target.size());
    } else {
        Elf64_Ehdr header;
        std::memcpy(&header, image, sizeof header);
        architecture = static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 255);
    }
    if (architecture > own || (!is_ptx && architecture / 10 != own / 10)) return no_binary_for_gpu;
    note("module " + std::to_string(context - 1) + (is_ptx ? " compute_" : " sm_") +
         std::to_string(architecture));
    *module = context;
    return unless_failing("cuModuleLoadData");
}
int cuModuleUnload() { return success; }
int cuModuleGetFunction(std::intptr_t* function, std::intptr_t module) { return give(function, module); }
int cuLaunchKernelEx(const void* /*configuration*/, std::intptr_t function) {
    return function == context ? unless_failing("cuLaunchKernelEx") : invalid_context;
}

/// With the library preloaded, MPI claims what an Open MPI 4 that was built with CUDA always claims.
int MPIX_Query_cuda_support() { return 1; }
}
#pragma GCC visibility pop
