#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/files.hpp"

namespace tecido::testing {

/// Runs the `tecido` that lies beside the tests, in a folder of its own.
class Program : public ::testing::Test {
protected:
    struct Outcome {
        int status;
        std::string out;
        std::string errors;
    };

    [[nodiscard]] Outcome tecido(const std::string& arguments, const std::string& environment = "") const {
        const std::filesystem::path program =
            std::filesystem::read_symlink("/proc/self/exe").parent_path() / "tecido";
        const std::string command = fmt::format("cd '{}' && {} '{}' {} > stdout 2> stderr", path("").string(),
                                                environment, program.string(), arguments);
        const int status =
            std::system(command.c_str());  // NOLINT(bugprone-command-processor): as a user would
        return {WEXITSTATUS(status), read("stdout"), read("stderr")};
    }

    /// An `environment` that starts several ranks. MPI leaks, which a sanitizer would count as a failure.
    static std::string on_ranks(int count) {
        return fmt::format(
            "ASAN_OPTIONS=detect_leaks=0 timeout 120 mpirun --allow-run-as-root --oversubscribe -n {}",
            count);
    }

    [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }
    [[nodiscard]] bool exists(const std::string& name) const { return std::filesystem::exists(path(name)); }
    [[nodiscard]] std::string read(const std::string& name) const { return read_text_file(path(name)); }
    [[nodiscard]] nlohmann::json read_json(const std::string& name) const {
        return nlohmann::json::parse(read(name));
    }
    void write(const std::string& name, const std::string& text) const {
        write_file_atomically(path(name), text);
    }

private:
    TemporaryFolder folder_;
};

}  // namespace tecido::testing
