#include "device/kernel_set.hpp"

#include <fmt/core.h>

namespace tecido {

std::string KernelList::source() const {
    std::string text = prelude + "\nnamespace tecido::kernel {\n";
    for (const KernelEntry& entry : entries)
        text += fmt::format("TECIDO{0}_KERNEL(run_{1}, {2}, {1})\n", entry.sums ? "_SUMMING" : "",
                            entry.function, entry.arguments);
    return text + "}\n";
}

KernelSet::KernelSet(Device& device, const KernelList& list) {
    const Module module = device.can_compile() ? device.compile(list.source(), Precision::full) : Module();
    for (const KernelEntry& entry : list.entries)
        kernels_[entry.function] = {
            module ? module("run_" + entry.function) : make_host_kernel(entry.built_in), entry.sums};
}

}  // namespace tecido
