#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tecido {

inline constexpr int summary_format = 1;

struct Timing {
    double setup_s = 0;    ///< all before the time loop but compilation
    double compile_s = 0;  ///< of kernels, or their loading from the cache
    double solve_s = 0;    ///< the time loop, with the device synchronised
    double total_s = 0;
};

struct ProbeSummary {
    std::optional<double> activation_ms;
    std::optional<double> apd90_ms;
    std::vector<double> node_mm;  ///< where the node is that the probe took
};

/// What a run found: the content of `summary.json`.
struct RunSummary {
    bool on_gpu = false;
    std::string device_name;
    std::int64_t nodes = 0;
    std::int64_t steps = 0;
    double step_ms = 0;
    double device_bytes = 0;
    Timing timing;

    double activated_fraction = 0;
    std::optional<double> mean_activation_ms;
    std::optional<double> last_activation_ms;
    std::map<std::string, ProbeSummary> probes;
    std::vector<std::string> warnings;

    [[nodiscard]] double node_steps_per_s() const {
        return static_cast<double>(nodes) * static_cast<double>(steps) / timing.solve_s;
    }
};

std::string format_json(const RunSummary& summary);

/// A few lines for the terminal.
std::string format_report(const RunSummary& summary);

}  // namespace tecido
