#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace tecido {

/// What the command line gives to the commands that compute.
struct CommandOptions {
    std::string input;  ///< the case or the model
    std::string out;
    bool overwrite = false;
    std::string device = "auto";
    int threads = 0;
    std::vector<std::string> overrides;
    bool show_source = false;
    std::string resume;
    std::string parts = "1";
    std::vector<double> weights;
    std::string halo = "auto";
    bool aggregate = true;
    bool hybrid = false;
    bool may_start_gpu_late = false;  ///< the caller then tries again without, after a GpuDidNotStart
    // In a sweep and from Python, a process runs cases by itself, on its own GPU, and prints nothing.
    bool is_alone = false;
    int gpu = 0;
    const Device* batch_gpu = nullptr;  ///< if the run is to take one block of this
    /// What was given for each of `cell_flags`.
    std::map<std::string, std::vector<std::string>> cell_values;
};

/// A flag of `tecido cell`, which stands for a key of a cell case.
struct CellFlag {
    const char* name;
    const char* table;
    const char* key;
    const char* help;
};

const std::vector<CellFlag>& cell_flags();

DeviceChoice device_choice(const CommandOptions& options);

void run_command(const CommandOptions& options);
void check_command(const CommandOptions& options);
void cell_command(const CommandOptions& options);

/// What `tecido info` prints: the version, the devices, the compilers and the cache.
std::string describe_installation();

struct SweepOptions {
    std::vector<std::string> cases;
    std::vector<std::string> variations;
    int workers = 0;  ///< 0 is one for each GPU, or else one, and each takes small runs in batches
    // In the processes that a sweep starts.
    int worker = 0;
    double run_size = HUGE_VAL;  ///< see RunSize
    bool is_on_gpu = false;
};

/// Collective among all ranks, each of which takes whole runs.
void sweep_command(const CommandOptions& options, const SweepOptions& sweep_options);
struct CaseFile;
/// The same in this process alone, without a word. The table says which runs have failed.
void sweep_quietly(CaseFile file, const CommandOptions& options);

}  // namespace tecido
