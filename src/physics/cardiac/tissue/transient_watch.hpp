#pragma once

#include "parallel/saved_state.hpp"
#include "physics/cardiac/plan/beat_plan.hpp"
#include "physics/cardiac/tissue/cell_group.hpp"

namespace tecido {

using TransientKernel = Kernel<kernel::TransientArguments>;
std::string transient_kernel_source(const CellPlan& cells, const BeatSettings& settings);
TransientKernel add_transient_kernel(ModuleLoader& loader, Device& device, const CellPlan& cells,
                                     const BeatSettings& settings);

/// Adds the transients of the recorded variables, such as calcium, to each node's latest beat.
///
/// A variable's baseline is its last sample before the upstroke. Its amplitude is its largest departure from
/// that, and its durations last from the activation until it has come back by a share of the amplitude.
class TransientWatch {
public:
    /// The kernels are by group. The groups and the settings must outlive it.
    TransientWatch(const Share& share, std::span<const CellGroup> groups,
                   std::span<const TransientKernel> kernels, const BeatSettings& settings);

    /// To be called with the arguments of each step once that is queued, and with those of step -1 at first.
    void after_step(std::int64_t step, kernel::StepArguments arguments) const;

    void save(StateSink& sink) const;
    void restore(const StateSource& source);

private:
    [[nodiscard]] std::map<std::string, ScalarArray> saved_planes() const;

    Share share_;
    std::span<const CellGroup> groups_;
    std::vector<TransientKernel> kernels_;
    const BeatSettings& settings_;
    std::vector<CellConstants> constants_;
    ScalarArray samples_;
};

}  // namespace tecido
