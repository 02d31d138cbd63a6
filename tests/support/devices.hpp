#pragma once

#include <gtest/gtest.h>

#include "device/device.hpp"

namespace tecido::testing {

/// A test that runs on the CPU and on the GPU, where it is skipped if there is none.
class OnEachDevice : public ::testing::TestWithParam<DeviceChoice> {
protected:
    void SetUp() override {
        try {
            device_ = open_device(GetParam());
        } catch (const std::runtime_error& error) {
            GTEST_SKIP() << error.what();
        }
    }

    Device& device() { return *device_; }

private:
    std::unique_ptr<Device> device_;
};

}  // namespace tecido::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared
#define TECIDO_ON_EACH_DEVICE(Suite)                                        \
    using Suite = ::tecido::testing::OnEachDevice;                          \
    INSTANTIATE_TEST_SUITE_P(                                               \
        On, Suite, ::testing::Values(DeviceChoice::cpu, DeviceChoice::gpu), \
        [](const auto& test) { return test.param == DeviceChoice::cpu ? "cpu" : "gpu"; })
// NOLINTEND(bugprone-macro-parentheses)
