#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

namespace tecido {

/// Work that a host, such as Python or a sweep, has asked for. Signals and the terminal are the host's, so
/// a job has its own warnings and its own request to stop. Several may run at once.
class Job {
public:
    /// One that `keeps_state` stops where its state is whole, as for a checkpoint; any other stops at once.
    /// It is also asked to stop if a `whole` that it is part of is.
    explicit Job(bool keeps_state, const Job* whole = nullptr) : keeps_state_(keeps_state), whole_(whole) {}

    /// That for which this thread works. It is null in the program.
    static Job* current();

    /// Within it, this thread works for a job, or for none.
    class Scope {
    public:
        explicit Scope(Job* job);
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        Job* outer_;
    };

    void ask_to_stop() { is_asked_to_stop_ = true; }
    [[nodiscard]] bool is_asked_to_stop() const {
        return is_asked_to_stop_ || (whole_ != nullptr && whole_->is_asked_to_stop());
    }
    /// Counts the InterruptionWatches, under which the work chooses where to stop.
    void add_watches(int count) { watches_ += count; }
    [[nodiscard]] bool must_stop_at_once() const {
        return is_asked_to_stop() && (watches_ == 0 || !keeps_state_);
    }

    /// Keeps each distinct message once.
    void add_warning(const std::string& message);
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    bool keeps_state_;
    const Job* whole_;
    std::atomic<bool> is_asked_to_stop_ = false;
    std::atomic<int> watches_ = 0;
    mutable std::mutex mutex_;
    std::vector<std::string> warnings_;
};

struct JobStopped : std::exception {
    [[nodiscard]] const char* what() const noexcept override { return "the work was interrupted."; }
};

/// For long work that has nothing to save. Throws JobStopped if this thread's job must stop at once.
void stop_if_asked();

}  // namespace tecido
