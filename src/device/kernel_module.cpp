#include "device/kernel_module.hpp"

#include <fmt/core.h>

#include "device/compile_together.hpp"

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
    bind(device.can_compile() ? device.compile(source(), precision) : Module());
}

void KernelModule::bind(const Module& module) const {
    for (const Entry& entry : entries_) {
        *entry.loaded = module ? module(entry.name, entry.argument_bytes) : built_in_kernel(entry);
        if (!entry.sums) continue;
        *entry.loaded = [untyped = *entry.loaded](const void* arguments, Launch launch) {
            launch.sums = true;
            untyped(arguments, launch);
        };
    }
}

void ModuleLoader::load() {
    // A GPU that is still starting opens for the thread that first waits for it.
    for (const Waiting& each : waiting_) each.device->synchronize();
    std::vector<Module> modules(waiting_.size());
    compile_together(std::ssize(waiting_), [&](std::int64_t at) {
        const auto& [device, precision, kernels] = waiting_[at];
        if (device->can_compile()) modules[at] = device->compile(kernels.source(), precision);
    });
    for (std::size_t at = 0; at < modules.size(); ++at) waiting_[at].kernels.bind(modules[at]);
    waiting_.clear();
}

}  // namespace tecido
