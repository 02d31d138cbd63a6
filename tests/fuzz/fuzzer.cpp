// The program tecido_fuzz, whose main is libFuzzer's. docs/formats.md says how to run it.

#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "base/log.hpp"
#include "fuzz/targets.hpp"

namespace {

const tecido::FuzzTarget* target = nullptr;

}  // namespace

/// Stands in for `available_host_bytes`. On a machine this small, sound input is quick or refused, and so a
/// large allocation is one that nothing checked.
extern "C" double __wrap__ZN6tecido20available_host_bytesEv() { return 8e6; }

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    const char* name = std::getenv("TECIDO_FUZZ_TARGET");
    target = tecido::find_fuzz_target(name == nullptr ? "" : name);
    if (target == nullptr) {
        fmt::print(stderr, "Set TECIDO_FUZZ_TARGET to one of these:\n");
        for (const tecido::FuzzTarget& each : tecido::fuzz_targets()) fmt::print(stderr, "  {}\n", each.name);
        std::exit(2);
    }
    tecido::silence_warnings();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    try {
        target->run({reinterpret_cast<const char*>(bytes), size});
    } catch (const tecido::InputError&) {
        // A refusal is as good an outcome as a result.
    }
    return 0;
}
