#pragma once

#include <vector>

#include "physics/monodomain.hpp"

namespace tecido {

/// Samples some nodes at even times. Samples wait on the device until they are taken.
class ProbeTraces {
public:
    /// Takes the row of time 0.
    ProbeTraces(Device& device, const Monodomain& tissue, Kernel gather, const std::vector<Slot>& slots,
                double every_ms, double end_ms);

    /// Queues the rows that fall in the last step. V is interpolated to a row's time; other states
    /// are those at the end of the step.
    void after_step();

    /// The rows since the last call: the time, then each probe's V and recorded variables.
    std::vector<std::vector<double>> take_rows();

private:
    /// The probes in one group of cells, and the words to fetch for them.
    struct GroupProbes {
        const CellGroup* group;
        std::vector<std::size_t> probes;
        Buffer offsets;
        int count;
    };

    void fetch_rows();

    const Monodomain& tissue_;
    Kernel gather_;
    double every_ms_;
    std::int64_t total_rows_;
    std::size_t probes_;
    Buffer voltage_offsets_;
    std::vector<GroupProbes> groups_;
    std::size_t row_size_;
    std::size_t capacity_;
    ScalarArray waiting_;
    std::int64_t fetched_rows_ = 0;
    std::int64_t queued_rows_ = 0;
    std::vector<std::vector<double>> rows_;
};

}  // namespace tecido
