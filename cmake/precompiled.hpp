// The library headers that most sources include. Parsing them once shortens the build and the lint.
// Sources still include what they use.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#ifdef TECIDO_TESTING
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#endif
