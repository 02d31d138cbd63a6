#pragma once

#include <cstdint>

namespace tecido {

struct StepCounts {
    std::int64_t steps = 0;
    std::int64_t rejected = 0;  ///< steps that were taken again
    std::int64_t stages = 0;    ///< trips through memory, wasted ones included
    int most_substeps = 1;
};

}  // namespace tecido
