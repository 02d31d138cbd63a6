#include "parallel/team.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/host.hpp"
#include "base/job.hpp"

namespace tecido {

void Team::all_gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) {
    std::ranges::copy(own, all.subspan(rank_ * own.size()).begin());
    for (int other = 0; other < size_; ++other) {
        if (other == rank_) continue;
        post_receive(other, all.subspan(other * own.size(), own.size()));
        post_send(other, own);
    }
    wait();
}

namespace {

/// The messages from one thread to another.
class Mailbox {
public:
    void put(std::span<const std::byte> bytes) {
        {
            const std::scoped_lock lock(mutex_);
            messages_.emplace_back(bytes.begin(), bytes.end());
        }
        ++count_;
        changed_.notify_one();
    }

    void take(std::span<std::byte> bytes) {
        // Most waits are shorter than it takes to fall asleep and to wake.
        for (int attempt = 0; attempt < 4000 && count_ == 0; ++attempt) std::this_thread::yield();
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return is_closed_ || !messages_.empty(); });
        if (is_closed_) throw FellowFailed();
        std::ranges::copy(messages_.front(), bytes.begin());
        messages_.pop_front();
        --count_;
    }

    void close() {
        const std::scoped_lock lock(mutex_);
        is_closed_ = true;
        changed_.notify_one();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::vector<std::byte>> messages_;
    std::atomic<int> count_ = 0;
    bool is_closed_ = false;
};

struct Commons {
    std::vector<Mailbox> mailboxes;  ///< by sender and receiver
    std::mutex mutex;
    std::vector<std::shared_ptr<void>> kept;
    std::exception_ptr failure;
};

class ThreadTeam final : public Team {
public:
    ThreadTeam(int rank, int size, Commons& commons) : Team(rank, size), commons_(commons) {}

    void keep(const std::shared_ptr<void>& shared) override {
        const std::scoped_lock lock(commons_.mutex);
        commons_.kept.push_back(shared);
    }
    void post_send(int to, std::span<const std::byte> bytes) override {
        commons_.mailboxes[rank() * size() + to].put(bytes);
    }
    void post_receive(int from, std::span<std::byte> bytes) override { expected_.emplace_back(from, bytes); }
    void wait() override {
        for (const auto& [from, bytes] : expected_) commons_.mailboxes[from * size() + rank()].take(bytes);
        expected_.clear();
    }

private:
    Commons& commons_;
    std::vector<std::pair<int, std::span<std::byte>>> expected_;
};

}  // namespace

void run_on_threads(int size, const std::function<void(Team&)>& work) {
    Commons commons{std::vector<Mailbox>(static_cast<std::size_t>(size) * size)};
    const int cores = thread_count();
    const auto run_member = [&, job = Job::current()](int rank) {
        const Job::Scope scope(job);
        set_thread_count(std::max(1, cores / size));
        try {
            ThreadTeam team(rank, size, commons);
            work(team);
        } catch (...) {
            const std::scoped_lock lock(commons.mutex);
            if (!commons.failure) commons.failure = std::current_exception();
            for (Mailbox& mailbox : commons.mailboxes) mailbox.close();
        }
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(size);
        for (int rank = 1; rank < size; ++rank) threads.emplace_back(run_member, rank);
        run_member(0);
    }
    set_thread_count(cores);
    if (commons.failure) std::rethrow_exception(commons.failure);
}

}  // namespace tecido
