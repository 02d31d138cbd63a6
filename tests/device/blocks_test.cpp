#include <cstring>
#include <numeric>
#include <random>

#include "device/array.hpp"
#include "device/blocks/command_list.hpp"
#include "device/thread_governor.hpp"
#include "support/devices.hpp"

namespace tecido::testing {
namespace {

using kernel::CommandWord;
using Launches = std::vector<std::pair<int, std::vector<CommandWord>>>;

std::size_t words_of(int kernel) { return std::size_t{37} * kernel; }

/// Reads commands as a block does.
void replay(std::span<const CommandWord> room, int windows, Launches& into) {
    std::vector<CommandWord> arguments(kernel::argument_words, ~0ULL);
    for (int window = 0; window < windows; ++window) {
        const CommandWord* next = &room[std::size_t{kernel::window_words} * window];
        for (kernel::BlockCommand command = {}; *next != 0; next += kernel::command_words(command.changes)) {
            std::memcpy(&command, next, sizeof command);
            std::vector<unsigned short> places(command.changes + 1);
            std::memcpy(places.data(), next + 2 + command.changes, sizeof(places[0]) * command.changes);
            for (int at = 0; at < command.changes; ++at) arguments.at(places[at]) = next[2 + at];
            const std::span own = std::span(arguments).subspan(command.arguments, words_of(command.kernel));
            into.emplace_back(command.items, std::vector(own.begin(), own.end()));
        }
    }
}

TEST(CommandLists, GiveEachLaunchItsArgumentsHoweverTheyFillUp) {
    std::vector<CommandWord> room(std::size_t{3} * kernel::window_words);
    CommandList list(room);
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    std::map<int, std::vector<CommandWord>> latest;
    Launches given;
    Launches replayed;
    for (int launch = 0; launch < 2000; ++launch) {
        const int kernel = 1 + static_cast<int>(random() % 13);
        std::vector<CommandWord>& arguments = latest.try_emplace(kernel, words_of(kernel)).first->second;
        for (auto changes = random() % 9; changes > 0; --changes)
            arguments[random() % arguments.size()] = random();
        while (!list.add(kernel, std::as_bytes(std::span(arguments)), 0, launch))
            replay(room, list.close(), replayed);
        given.emplace_back(launch, arguments);
    }
    replay(room, list.close(), replayed);
    EXPECT_TRUE(replayed == given);
}

TECIDO_ON_EACH_DEVICE(Blocks);

TEST_P(Blocks, KeepLargeArraysAndClearMemoryThatIsUsedAgain) {
    std::vector<int> values(3'000'001);
    std::iota(values.begin(), values.end(), 1);
    for (int run = 0; run < 2; ++run) {
        const std::unique_ptr<Device> block = device().open_block();
        EXPECT_TRUE(DeviceArray<int>(*block, values.size()).read() == std::vector<int>(values.size()));
        EXPECT_TRUE(DeviceArray<int>(*block, values).read() == values);
        EXPECT_TRUE(DeviceArray<int>(*block, values.size()).read() == std::vector<int>(values.size()));
    }
}

TEST(ThreadGovernors, GiveUpThreadsThatWaitForCoresAndTakeThemAgainLater) {
    ThreadGovernor governor;
    double now_s = 0;
    const auto seconds_for = [&](int launches, double wait_s) {
        const double start_s = now_s;
        for (constexpr double work_s = 1e-4; launches-- > 0;) {
            const int threads = governor.threads(8, now_s);
            const double taken_s = work_s / threads + (threads > 1 ? wait_s : 0);
            now_s += taken_s;
            if (threads > 1) governor.note(work_s, taken_s, now_s);
        }
        return now_s - start_s;
    };
    EXPECT_LT(seconds_for(10'000, 0), 0.13);
    EXPECT_LT(seconds_for(10'000, 0.003), 1.2);
    seconds_for(200'000, 0);
    EXPECT_LT(seconds_for(10'000, 0), 0.13);
}

}  // namespace
}  // namespace tecido::testing
