#include "physics/cardiac/tissue/ecg_sensors.hpp"

namespace tecido {

EcgSensors::EcgSensors(const CardiacTissue& tissue, const TissueKernels& kernels)
    : tissue_(tissue), kernels_(kernels), plan_(tissue.plan().ecg) {
    const Share& share = tissue.share();
    // For another part's node, any value is gathered, and then left out.
    std::vector<kernel::Offset> nodes;
    nodes.reserve(plan_.nodes.size());
    for (const Slot slot : plan_.nodes)
        nodes.push_back(share.own().contains(slot) ? slot : share.own().begin);
    nodes_ = {share.device(), nodes};
    for (const Slab<float>& channel : plan_.weights)
        weights_.emplace_back(share.array()).write_floats(channel.within(share.own()));
    if (!plan_.shared) return;
    std::vector<double> electrodes_mm;
    for (const Point& point_mm : plan_.shared->electrodes_mm)
        electrodes_mm.insert(electrodes_mm.end(), point_mm.begin(), point_mm.end());
    electrodes_mm.resize(3 * (shared_count() + kernel::most_sums));
    const auto& [x_mm, y_mm, z_mm] = plan_.shared->positions_mm;
    shared_ = {load_kernels(share.device(), share.precision(), ElectrodeKernels()),
               ScalarArray(share.device(), share.precision(), electrodes_mm),
               {share.array_of(x_mm), share.array_of(y_mm), share.array_of(z_mm)},
               share.array_of(plan_.shared->masses_uF),
               share.ghosted_array(),
               share.array()};
}

void EcgSensors::sample(double fraction, const ScalarArray& output, std::size_t first) const {
    if (!plan_.nodes.empty()) {
        const void* potential_mV = tissue_.extracellular()->potential_mV().data();
        kernels_.gather({potential_mV, potential_mV, nodes_.data(), 1, output.data(first)},
                        {.items = static_cast<int>(nodes_.size())});
    }
    if (shared_) sample_shared(fraction, output, first);
    // The weights cancel a uniform V, and taking that away spares rounding.
    const double rest_mV = tissue_.plan().cells[0].kind.inputs[CellInputs::voltage];
    for (std::size_t channel = 0; channel < weights_.size(); channel += kernel::weighed_at_once) {
        kernel::WeighArguments arguments{tissue_.previous_voltage_mV().data(), tissue_.voltage_mV().data(),
                                         fraction, rest_mV, output.data(first + shared_count() + channel)};
        for (std::size_t at = 0; at < kernel::weighed_at_once && channel + at < weights_.size(); ++at)
            arguments.weights[at] = weights_[channel + at].data();
        kernels_.weigh(arguments, tissue_.share().launch(16));
    }
}

void EcgSensors::sample_shared(double fraction, const ScalarArray& output, std::size_t first) const {
    const Share& share = tissue_.share();
    const auto& [kernels, electrodes_mm, positions_mm, masses_uF, voltage_mV, currents_uA] = *shared_;
    kernels.blend(
        {tissue_.previous_voltage_mV().data(), tissue_.voltage_mV().data(), fraction, voltage_mV.data()},
        share.launch(4));
    share.exchange(voltage_mV.data());
    kernels_.find_sources({voltage_mV.data(), masses_uF.data(), nullptr, currents_uA.data(), tissue_.rates()},
                          share.launch(32));
    for (std::size_t channel = 0; channel < shared_count(); channel += kernel::most_sums) {
        kernels.potentials({currents_uA.data(),
                            {positions_mm[0].data(), positions_mm[1].data(), positions_mm[2].data()},
                            electrodes_mm.data(3 * channel),
                            plan_.shared->radius_mm,
                            plan_.shared->kohm_mm,
                            output.data(first + channel),
                            static_cast<int>(shared_count() - channel)},
                           share.launch(128));
    }
}

}  // namespace tecido
