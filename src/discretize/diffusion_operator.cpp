#include "discretize/diffusion_operator.hpp"

#include <algorithm>

namespace tecido {

double DiffusionOperator::device_bytes(Precision precision) const {
    return static_cast<double>(weights_per_ms.size() * scalar_bytes(precision) +
                               (patterns.size() + neighbours.size()) * sizeof(kernel::Index));
}

double DiffusionOperator::own_rate_per_ms(Slot slot, int segment_width) const {
    const std::int64_t pattern = patterns[slot / segment_width];
    const std::int64_t first = arms == sparse ? pattern : pattern * arms;
    const std::int64_t end = arms == sparse ? patterns[slot / segment_width + 1] : first + arms;
    double sum = 0;
    for (std::int64_t entry = first; entry < end; ++entry)
        sum += weights_per_ms[entry * segment_width + slot % segment_width];
    return sum;
}

DeviceOperator::DeviceOperator(Device& device, Precision precision, const DiffusionOperator& source)
    : weights_(device, precision, source.weights_per_ms), patterns_(upload_array(device, source.patterns)) {
    data_.weights = weights_.data();
    data_.patterns = reinterpret_cast<const kernel::Index*>(patterns_.get());
    if (source.is_full_box) {
        std::ranges::copy(source.neighbours, data_.box_row_offsets);
    } else {
        neighbours_ = upload_array(device, source.neighbours);
        data_.neighbours = reinterpret_cast<const kernel::Index*>(neighbours_.get());
    }
}

}  // namespace tecido
