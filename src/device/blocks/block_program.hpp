#pragma once

#include "device/device.hpp"

namespace tecido {

/// The modules of a run, which become one kernel that replays any list of their launches.
class BlockProgram {
public:
    static constexpr int copy_kernel = 1;

    /// Gives the kernel's number in commands.
    int add(const std::string& source, Precision precision, const std::string& name);

    /// Equal only for programs with the same source.
    [[nodiscard]] const std::string& identity() const { return identity_; }
    [[nodiscard]] std::string source() const;

private:
    std::vector<std::pair<std::string, Precision>> modules_;
    std::vector<std::pair<std::size_t, std::string>> kernels_;  ///< each one's module and name
    std::string identity_;
};

}  // namespace tecido
