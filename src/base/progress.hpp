#pragma once

#include <string>

#include "base/log.hpp"

namespace tecido {

/// A bar with the time left on a terminal; in a log file, a line every half minute.
class ProgressBar {
public:
    explicit ProgressBar(bool visible);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void update(double fraction, const std::string& position);

private:
    bool visible_;
    bool on_terminal_;
    Stopwatch clock_;
    double shown_at_s_ = 0;
};

/// "[=====>      ]  42%  21 of 50 ms  3 s left"
std::string format_progress(double fraction, const std::string& position, double elapsed_s);

}  // namespace tecido
