#include "base/interruption.hpp"

#include <array>
#include <atomic>
#include <csignal>

namespace tecido {

namespace {

constexpr std::array signals = {SIGINT, SIGTERM, SIGUSR1};
std::array<struct sigaction, signals.size()> earlier_actions;
std::atomic<bool> has_come = false;

void note_signal(int /*signal*/) { has_come = true; }

}  // namespace

InterruptionWatch::InterruptionWatch() {
    has_come = false;
    for (std::size_t at = 0; at < signals.size(); ++at) {
        struct sigaction action = {};
        action.sa_handler = note_signal;
        // A scheduler and mpirun may each pass SIGTERM on, so only SIGINT is heard just once.
        action.sa_flags = static_cast<int>(SA_RESTART | (signals.at(at) == SIGINT ? SA_RESETHAND : 0));
        sigaction(signals.at(at), &action, &earlier_actions.at(at));
    }
}

InterruptionWatch::~InterruptionWatch() {
    for (std::size_t at = 0; at < signals.size(); ++at)
        sigaction(signals.at(at), &earlier_actions.at(at), nullptr);
    has_come = false;
}

bool is_interrupted() { return has_come; }

}  // namespace tecido
