#include "device/kernel_source.hpp"

#include <set>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

void expand(std::string_view source, std::string_view skipped, std::set<std::string>& seen,
            std::string& result) {
    for (const std::string_view line : split(source, '\n')) {
        if (line == "#pragma once") continue;
        if (!line.starts_with("#include \"")) {
            result.append(line).push_back('\n');
            continue;
        }
        const std::string path = fmt::format("src/{}", split(line, '"')[1]);
        if (path.starts_with(skipped) || !seen.insert(path).second) continue;
        const std::optional<std::string_view> header = find_embedded(path);
        if (!header) throw RunError("a kernel includes {}, which is not in a kernels/ folder.", path);
        result += fmt::format("// ---- {}\n", path);
        expand(*header, skipped, seen, result);
    }
}

}  // namespace

std::string assemble_source(const std::string& source, Precision precision, const VectorShape& shape,
                            bool for_gpu) {
    std::string result =
        fmt::format("#define TECIDO_SCALAR {}\n#define TECIDO_LANES {}\n#define TECIDO_TILE {}\n",
                    precision == Precision::mixed ? "float" : "double", shape.lanes, shape.tile);
    if (precision == Precision::mixed) result += "#define TECIDO_SINGLE\n";
    std::set<std::string> seen;
    expand(source, for_gpu ? "src/device/kernels/cpu_" : "src/device/kernels/cuda_", seen, result);
    return result;
}

}  // namespace tecido
