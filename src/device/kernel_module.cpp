#include "device/kernel_module.hpp"

#include <fmt/core.h>

namespace tecido {

KernelModule::KernelModule(const std::vector<std::string>& headers, std::vector<RunTimeType> types,
                           const std::map<std::string, int>& macros)
    : types_(std::move(types)) {
    for (const auto& [name, value] : macros) includes_ += fmt::format("#define {} {}\n", name, value);
    for (const std::string& header : headers) includes_ += fmt::format("#include \"{}\"\n", header);
}

std::string KernelModule::source() const {
    std::string text = includes_ + "namespace tecido::kernel {\n";
    for (const RunTimeType& type : types_) text += type.definition;
    for (const Entry& entry : entries_)
        text += fmt::format("TECIDO{}_KERNEL({}, {}, {})\n", entry.sums ? "_SUMMING" : "", entry.name,
                            entry.arguments, entry.function);
    return text + "}\n";
}

UntypedKernel KernelModule::built_in_kernel(const Entry& entry) const {
    HostWork work = entry.built_in;
    for (const RunTimeType& type : types_) {
        if (type.set_up && entry.function.find(type.name) != std::string::npos) work = type.set_up(work);
    }
    return make_host_kernel(work);
}

void KernelModule::load(Device& device, Precision precision) const {
    const Module module = device.can_compile() ? device.compile(source(), precision) : Module();
    for (const Entry& entry : entries_) {
        *entry.loaded = module ? module(entry.name, entry.argument_bytes) : built_in_kernel(entry);
        if (!entry.sums) continue;
        *entry.loaded = [untyped = *entry.loaded](const void* arguments, Launch launch) {
            launch.sums = true;
            untyped(arguments, launch);
        };
    }
}

}  // namespace tecido
