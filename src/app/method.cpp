#include "app/method.hpp"

#include "base/log.hpp"

namespace tecido {

CompilerOptions Method::options_for(const Device& device, bool in_registers) const {
    CompilerOptions options = compiler;
    if (!device.can_compile()) {
        warn(
            "no C++ compiler was found, so the model runs in the interpreter, in double precision and many "
            "times "
            "slower. Install g++, or set TECIDO_CXX.");
        options.precision = Precision::full;
    }
    // In tissue a GPU has time for exponentials while it waits for memory, and lookups add to the wait.
    if (!voltage_tables.value_or(!device.is_gpu() || in_registers)) options.skipped.insert(Pass::tables);
    return options;
}

}  // namespace tecido
