#pragma once

#include "physics/cardiac/purkinje/tree_results.hpp"
#include "physics/eikonal/wave_plan.hpp"
#include "physics/eikonal/wave_solver.hpp"

namespace tecido {

/// What starts one wave. Its times count from a moment that is no later than any start.
struct WaveStart {
    std::vector<double> origins_ms;  ///< infinite for those that take no part
    const WavePlan::Set* set = nullptr;
};

/// One wave through the muscle and the trees.
class Activation {
public:
    DeviceArray<float> times_ms;  ///< by slot; see kernel::never
    DeviceArray<float> slownesses;
    std::vector<TreeBeat> trees;  ///< with infinite times where it did not come

    /// They are copied from the device when they are first asked for.
    [[nodiscard]] const std::vector<float>& on_host() const {
        if (copy_.empty()) copy_ = times_ms.read();
        return copy_;
    }

private:
    mutable std::vector<float> copy_;
};

/// Sends waves through a plan's muscle on a device, and through its trees on the host.
///
/// Each side takes the times of the other at the junctions, until none comes earlier. Times only fall, so
/// each turn goes on from the last, and a beat needs two or three.
class WaveConductor {
public:
    /// How many waves to solve at once, of so many.
    static int choose_members(const WavePlan& plan, const Device& device, std::size_t waves);

    /// The plan must outlive it.
    WaveConductor(Device& device, WaveKernels kernels, const WavePlan& plan, int most_members);

    [[nodiscard]] const WavePlan& plan() const { return plan_; }
    [[nodiscard]] const WaveSolver& solver() const { return solver_; }
    /// Of up to the solver's `most_members`.
    std::vector<Activation> conduct(std::span<const WaveStart> waves);

private:
    /// The nodes of one tree that have just been started, in one wave.
    using Sources = std::vector<int>;

    void enter_muscle(int member, int table, std::size_t tree, const Sources& sources, TreeBeat& beat,
                      std::vector<kernel::Seed>& seeds) const;
    /// `muscle_ms` has a time for each of the tree's ways, and is moved past them.
    Sources enter_tree(int table, std::size_t tree, const float*& muscle_ms, TreeBeat& beat) const;

    Device& device_;
    const WavePlan& plan_;
    WaveSolver solver_;
    std::vector<DeviceArray<kernel::Seed>> origins_;
};

/// The beats that a case's pulses start until its end. Those that are alike share one activation.
///
/// A beat takes the next pulse of every stimulus. Pulses that then fall on refractory tissue are spent, and
/// the others wait for the next beat.
struct PacedBeats {
    struct Beat {
        double start_ms;
        std::size_t activation;
    };

    PacedBeats() = default;
    /// It warns of a beat that comes within the refractory period, or within this share of it afterwards.
    explicit PacedBeats(WaveConductor& conductor, double refractory_margin = 0);

    /// For the beat that the maps show.
    [[nodiscard]] std::vector<TreeBeat> mapped_trees(const WavePlan& plan) const;

    std::vector<Activation> activations;
    std::vector<Beat> beats;
};

}  // namespace tecido
