#include "base/job.hpp"

#include <algorithm>
#include <utility>

namespace tecido {

namespace {

thread_local Job* job_of_thread = nullptr;

}  // namespace

Job* Job::current() { return job_of_thread; }

Job::Scope::Scope(Job* job) : outer_(std::exchange(job_of_thread, job)) {}

Job::Scope::~Scope() { job_of_thread = outer_; }

void Job::add_warning(const std::string& message) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::find(warnings_, message) == warnings_.end()) warnings_.push_back(message);
}

std::vector<std::string> Job::warnings() const {
    const std::scoped_lock lock(mutex_);
    return warnings_;
}

void stop_if_asked() {
    if (job_of_thread != nullptr && job_of_thread->must_stop_at_once()) throw JobStopped();
}

}  // namespace tecido
