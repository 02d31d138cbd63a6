// Inputs on which the fuzzer once saw a crash, undefined behaviour or a broken promise.

#include "base/refused.hpp"
#include "fuzz/targets.hpp"

namespace tecido {
namespace {

void read(std::string_view target, std::string_view input) { find_fuzz_target(target)->run(input); }

TEST(FuzzFindings, MyocytesOfAnEndlessSpreadAreLaid) {
    // The refusal comes after the geometry.
    EXPECT_REFUSED(read("case",
                        "[geometry]\ntype = 'myocytes'\nsize = ['0.16 mm', '0.08 mm']\n"
                        "cell_length = ['100 um', '1e308 um']"),
                   "model.source: this key is missing");
}

TEST(FuzzFindings, PackedNodesWithoutCoordinatesAreRefused) {
    EXPECT_REFUSED(find_fuzz_target("tetgen")->run("2000000000 0 0 0 BIN\nx"), "mesh.node:1",
                   "the dimension");
}

}  // namespace
}  // namespace tecido
