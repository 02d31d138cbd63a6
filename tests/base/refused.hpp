#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "base/error.hpp"

namespace tecido {

/// Whether an action throws an InputError whose message holds all of some phrases.
template <class Action>
::testing::AssertionResult is_refused(const Action& action, std::initializer_list<std::string_view> phrases) {
    try {
        action();
    } catch (const InputError& error) {
        for (const std::string_view phrase : phrases) {
            if (std::string_view(error.what()).find(phrase) != std::string_view::npos) continue;
            return ::testing::AssertionFailure() << "\"" << phrase << "\" is not in: " << error.what();
        }
        return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "it is accepted";
}

}  // namespace tecido

#define EXPECT_REFUSED(expression, ...) \
    EXPECT_TRUE(::tecido::is_refused([&] { static_cast<void>(expression); }, {__VA_ARGS__}))
