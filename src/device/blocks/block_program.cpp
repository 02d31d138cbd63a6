#include "device/blocks/block_program.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "device/blocks/kernels/commands.hpp"
#include "device/cuda_device.hpp"
#include "device/kernel_source.hpp"

namespace tecido {

int BlockProgram::add(const std::string& source, Precision precision, const std::string& name) {
    const std::pair module(source, precision);
    const std::pair<std::size_t, std::string> kernel(std::ranges::find(modules_, module) - modules_.begin(),
                                                     name);
    if (kernel.first == modules_.size()) {
        modules_.push_back(module);
        identity_ += fmt::format("{} {}", static_cast<int>(precision), source);
    }
    const auto place = std::ranges::find(kernels_, kernel) - kernels_.begin();
    if (place == std::ssize(kernels_)) {
        kernels_.push_back(kernel);
        identity_ += fmt::format("{} {}\n", kernel.first, name);
    }
    return copy_kernel + 1 + static_cast<int>(place);
}

std::string BlockProgram::source() const {
    // What one launch only reads, an earlier one of the same kernel may have written.
    std::string text = fmt::format(
        "#define TECIDO_IN_ONE_BLOCK\n#undef TECIDO_BLOCK\n#define TECIDO_BLOCK {}\n#define __ldg(from) "
        "(*(from))\n",
        kernel::block_threads);
    for (int number = 0; const auto& [own, precision] : modules_) {
        const std::string whole = assemble_source(own, precision, gpu_shape, true);
        text += fmt::format("namespace module{} {{\n{}}}\n", number++, whole);
        for (const std::string_view line : split(whole, '\n')) {
            if (line.starts_with("#define TECIDO_"))
                text += fmt::format("#undef {}\n", split(split(line, ' ')[1], '(')[0]);
        }
    }
    text += "#define TECIDO_MODULE_KERNELS";
    for (int number = copy_kernel; const auto& [module, name] : kernels_)
        text += fmt::format(" case {}: module{}::tecido::kernel::{}(arguments, first, items, sums); break;",
                            ++number, module, name);
    return text + "\n" +
           assemble_source("#include \"device/blocks/kernels/replay.hpp\"", Precision::mixed, gpu_shape,
                           true);
}

}  // namespace tecido
