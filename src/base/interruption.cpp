#include "base/interruption.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <ctime>

#include "base/job.hpp"

namespace tecido {

namespace {

constexpr std::array signals = {SIGINT, SIGTERM, SIGUSR1};
std::array<struct sigaction, signals.size()> earlier_actions;
std::atomic<double> first_came_s = -1;
std::atomic<int> watches = 0;

// One request may arrive twice, as when it is sent to a process and to its group.
void note_signal(int signal) {
    timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double now_s = static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
    if (first_came_s < 0) first_came_s = now_s;
    if (signal == SIGINT && now_s > first_came_s + 1) _exit(128 + SIGINT);
}

std::atomic<const char*> parting_line = nullptr;

void part_with_words(int signal) {
    if (const char* line = parting_line) {
        [[maybe_unused]] const auto written = write(STDERR_FILENO, line, std::strlen(line));
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

PartingWords::PartingWords(const char* line) {
    parting_line = line;
    for (const int signal : signals) {
        // As under nohup, or in the background of a script.
        if (std::signal(signal, part_with_words) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

PartingWords::~PartingWords() { parting_line = nullptr; }

// A job leaves the signals to its host, which asks it to stop.

InterruptionWatch::InterruptionWatch() {
    if (Job* job = Job::current()) {
        job->add_watches(1);
        return;
    }
    if (watches++ > 0) return;
    for (std::size_t at = 0; at < signals.size(); ++at) {
        struct sigaction action = {};
        action.sa_handler = note_signal;
        action.sa_flags = SA_RESTART;
        sigaction(signals.at(at), &action, &earlier_actions.at(at));
    }
}

InterruptionWatch::~InterruptionWatch() {
    if (Job* job = Job::current()) {
        job->add_watches(-1);
        return;
    }
    if (--watches > 0) return;
    for (std::size_t at = 0; at < signals.size(); ++at)
        sigaction(signals.at(at), &earlier_actions.at(at), nullptr);
    first_came_s = -1;
}

bool is_interrupted() {
    stop_if_asked();
    const Job* job = Job::current();
    return job != nullptr ? job->is_asked_to_stop() : first_came_s >= 0;
}

}  // namespace tecido
