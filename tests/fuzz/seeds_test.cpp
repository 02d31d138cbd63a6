#include <gtest/gtest.h>

#include "base/files.hpp"
#include "fuzz/targets.hpp"

namespace tecido {
namespace {

namespace fs = std::filesystem;

// A seed that is refused would leave the fuzzer at the reader's door.
TEST(FuzzSeeds, AreReadByTheirTargets) {
    ::testing::internal::CaptureStderr();
    for (const FuzzTarget& target : fuzz_targets()) {
        int seeds = 0;
        for (const fs::path& seed : fs::directory_iterator(fs::path(TECIDO_FUZZ_SEEDS) / target.name)) {
            EXPECT_NO_THROW(target.run(read_text_file(seed))) << seed;
            ++seeds;
        }
        EXPECT_GT(seeds, 0) << target.name;
    }
    ::testing::internal::GetCapturedStderr();
}

}  // namespace
}  // namespace tecido
