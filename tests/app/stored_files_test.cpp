// What an earlier tecido stored must open in this one.

#include <gmock/gmock.h>

#include "support/program.hpp"

namespace tecido::testing {
namespace {

class StoredFiles : public Program {
protected:
    void SetUp() override {
        std::filesystem::copy(std::filesystem::path(TECIDO_REPOSITORY) / "tests/stored/format-1", path(""),
                              std::filesystem::copy_options::recursive);
    }

    [[nodiscard]] double far(const std::string& folder, const std::string& key) const {
        return read_json(folder + "/summary.json")["probes"]["far"][key];
    }

    const std::string run_ = "sweep/runs/gKr=1";
};

TEST_F(StoredFiles, ASweepGoesOn) {
    const Outcome outcome = tecido("sweep wave.toml --out sweep --vary model.scale.gKr=1,2");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.out, ::testing::HasSubstr("1 are done"));
    EXPECT_NEAR(far("sweep/runs/gKr=2", "activation_ms"), far(run_, "activation_ms"), 0.05);
}

TEST_F(StoredFiles, ASavedCaseAndItsCheckpointGoOn) {
    const std::string longer = "run " + run_ + "/case.toml --set time.end=400ms ";
    ASSERT_EQ(tecido(longer + "--out whole").status, 0) << read("stderr");
    ASSERT_EQ(tecido(longer + "--out rest --resume " + run_).status, 0) << read("stderr");
    EXPECT_EQ(read_json("rest/summary.json")["warnings"].size(), 0U);
    EXPECT_EQ(far("rest", "activation_ms"), far(run_, "activation_ms"));
    EXPECT_NEAR(far("rest", "apd90_ms"), far("whole", "apd90_ms"), 0.1);
}

TEST_F(StoredFiles, MapsServeAsData) {
    const Outcome outcome = tecido("run wave.toml --out next --set 'data.activation_ms.run=" + run_ +
                                   "' --set 'model.initial.V=-90 [mV] + activation_ms * 1 [mV/ms]'");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    const std::string traces = read("next/probes.csv");
    EXPECT_NEAR(std::stod(traces.substr(traces.find("\n0,") + 3)), far(run_, "activation_ms") - 90, 1e-3);
}

}  // namespace
}  // namespace tecido::testing
