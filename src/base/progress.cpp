#include "base/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

std::string format_duration(double seconds) {
    const auto whole = static_cast<long>(std::ceil(std::min(seconds, 1e12)));
    if (whole < 60) return fmt::format("{} s", whole);
    if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
    return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::string format_progress(double fraction, const std::string& position, double elapsed_s) {
    constexpr int width = 24;
    fraction = std::clamp(fraction, 1e-12, 1.0);
    return fmt::format("[{:<{}}] {:3.0f}%  {}  {} left",
                       std::string(static_cast<std::size_t>(fraction * width), '='), width,
                       std::floor(100 * fraction), position, format_duration(elapsed_s * (1 / fraction - 1)));
}

ProgressBar::ProgressBar(bool visible) : visible_(visible), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
    if (visible_ && on_terminal_) show_status_line("");
}

void ProgressBar::update(double fraction, const std::string& position) {
    const double now_s = clock_.elapsed_s();
    if (!visible_ || now_s - shown_at_s_ < (on_terminal_ ? 0.2 : 30)) return;
    shown_at_s_ = now_s;
    const std::string line = format_progress(fraction, position, now_s);
    if (on_terminal_) {
        show_status_line(line);
    } else {
        fmt::print(stderr, "{}\n", line);
    }
}

}  // namespace tecido
