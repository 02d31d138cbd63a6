#pragma once

#include <cmath>
#include <cstdint>

namespace tecido {

/// Of automatic steps.
struct StepControl {
    enum class Stepping { cheaper, explicit_only, implicit_only };

    Stepping stepping = Stepping::cheaper;
    double tolerance = 1e-4;
    double longest_ms = HUGE_VAL;
    std::vector<double> switches_ms;  ///< on which steps land, in order
};

struct StepCounts {
    std::int64_t steps = 0;
    std::int64_t rejected = 0;  ///< steps that were taken again
    std::int64_t stages = 0;    ///< trips through memory, wasted ones included
    std::int64_t most_substeps = 1;
    std::int64_t implicit_steps = 0;
    std::int64_t iterations = 0;  ///< of their linear solves
};

}  // namespace tecido
