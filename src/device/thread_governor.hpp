#pragma once

#include <algorithm>

namespace tecido {

/// Chooses how many threads share a CPU's launches.
///
/// A launch ends when its last thread does. Beside other work, a thread may wait for a core a hundred times
/// as long as its share takes. So threads are halved while they lose time, and tried again now and then.
class ThreadGovernor {
public:
    /// Of so many that may be used, at some time.
    [[nodiscard]] int threads(int most, double now_s) {
        if (halvings_ > 0 && now_s > retry_s_) {
            --halvings_;
            retry_s_ = now_s + patience_s_;
        }
        return std::max(1, most >> halvings_);
    }

    /// A launch on several threads has ended. `work_s` is the sum of the times of their shares.
    void note(double work_s, double taken_s, double now_s) {
        saved_s_ = std::min(saved_s_ + work_s - taken_s, most_saved_s);
        if (saved_s_ == most_saved_s) patience_s_ = least_patience_s;
        if (saved_s_ > -most_lost_s) return;
        saved_s_ = 0;
        ++halvings_;
        patience_s_ = std::min(2 * patience_s_, most_patience_s);
        retry_s_ = now_s + patience_s_;
    }

private:
    static constexpr double most_saved_s = 0.03;
    static constexpr double most_lost_s = 0.004;
    static constexpr double least_patience_s = 0.1;
    static constexpr double most_patience_s = 3;

    int halvings_ = 0;
    double saved_s_ = 0;  ///< lately, against one thread
    double patience_s_ = least_patience_s;
    double retry_s_ = 0;
};

}  // namespace tecido
