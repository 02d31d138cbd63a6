#include "base/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/job.hpp"

namespace tecido {

namespace {

std::mutex terminal;
std::vector<std::string> warnings;
bool status_shown = false;
bool is_silent = false;

void clear_status() {
    if (std::exchange(status_shown, false)) fmt::print(stderr, "\r\033[K");
}

}  // namespace

void warn(const std::string& message) {
    if (Job* job = Job::current()) return job->add_warning(message);
    const std::scoped_lock lock(terminal);
    if (std::ranges::find(warnings, message) != warnings.end()) return;
    warnings.push_back(message);
    if (is_silent) return;
    clear_status();
    fmt::print(stderr, "warning: {}\n", message);
}

void silence_warnings() { is_silent = true; }

std::vector<std::string> take_warnings() {
    if (const Job* job = Job::current()) return job->warnings();
    const std::scoped_lock lock(terminal);
    return std::exchange(warnings, {});
}

void show_status_line(std::string_view line) {
    const std::scoped_lock lock(terminal);
    clear_status();
    fmt::print(stderr, "{}", line);
    status_shown = !line.empty();
}

}  // namespace tecido
