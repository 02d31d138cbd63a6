#pragma once

#include "device/transfers.hpp"
#include "physics/cardiac/purkinje/purkinje_plan.hpp"
#include "physics/cardiac/purkinje/tree_results.hpp"
#include "physics/cardiac/tissue/cardiac_tissue.hpp"

namespace tecido {

struct JunctionKernels : KernelModule {
    JunctionKernels() : KernelModule({"physics/cardiac/kernels/junctions.hpp"}) {}
    TECIDO_DECLARE_KERNEL(drive, JunctionArguments, drive_junction_node);
    TECIDO_DECLARE_KERNEL(sense, SenseArguments, sense_node);
};

struct PurkinjeKernels {
    PurkinjeKernels(Device& device, const PurkinjePlan& plan);

    std::shared_ptr<Device> side;  ///< the trees' own queue
    CardiacKernels fibres;
    JunctionKernels of_fibres;
    JunctionKernels of_muscle;
};

/// The trees of a tissue, and their junctions with it. Every part of a run has all of them.
///
/// A junction with delays waits until one side has activated, and then fires the other with a pulse. In the
/// muscle the pulse spreads over a patch as a wave would. So the delays hold on any grid, and neither side
/// loads the other. A junction with a resistance passes a current all the time.
///
/// The currents follow from V and from the latest activations alone, so junctions have no state.
///
/// A step of the trees is too small to fill a GPU, so it runs beside the muscle's, on copies of what it
/// needs.
class PurkinjeSystem {
public:
    /// The plan and the muscle must outlive it.
    PurkinjeSystem(CardiacTissue& muscle, const PurkinjePlan& plan, const PurkinjeKernels& kernels,
                   const StateSource* saved);

    /// Collective. Queues the currents of the muscle's next step, and takes the trees to the end of it.
    void step();
    void save(StateSink& sink) const;

    [[nodiscard]] CardiacTissue& fibres() { return fibres_; }
    [[nodiscard]] const CardiacTissue& fibres() const { return fibres_; }
    /// Collective. The leader's are whole.
    [[nodiscard]] std::vector<TreeBeat> mapped_beats(const CardiacCase& settings) const;

private:
    /// A JunctionSide on the device.
    class Receiver {
    public:
        Receiver(CardiacTissue& tissue, const JunctionSide& side);
        /// For the tissue's next step.
        void drive(const JunctionKernels& kernels, const void* voltages_mV, const double* activations_ms);

    private:
        CardiacTissue& tissue_;
        DeviceArray<Slot> slots_;
        DeviceArray<kernel::Index> first_link_;
        DeviceArray<kernel::JunctionLink> links_;
        kernel::JunctionArguments arguments_;
    };
    /// Copies of the muscle's values that the trees need.
    struct Sensed {
        DeviceArray<Slot> slots;
        ScalarArray voltages_mV;
        DeviceArray<double> activations_ms;
    };

    /// With the numbers of the copies for its sources.
    JunctionSide sense(JunctionSide side);
    void renew_sensed();

    CardiacTissue& muscle_;
    const PurkinjePlan& plan_;
    PurkinjeKernels kernels_;
    CardiacTissue fibres_;
    Transfers::Mark are_sensed_;
    Transfers::Mark have_stepped_;
    Sensed sensed_;
    Receiver into_muscle_;
    Receiver into_fibres_;
};

}  // namespace tecido
