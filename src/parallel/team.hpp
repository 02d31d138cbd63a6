#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace tecido {

/// Ends the wait of a member whose fellow has failed. That one tells the user why.
struct FellowFailed : std::runtime_error {
    FellowFailed() : std::runtime_error("another part of the run failed.") {}
};

/// One member's view of the threads or processes that share a run. By itself it is a team of one.
///
/// All members make the collective calls in the same order. Messages between two arrive in their order.
class Team {
public:
    explicit Team(int rank = 0, int size = 1) : rank_(rank), size_(size) {}
    virtual ~Team() = default;

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    /// The leader writes the files.
    [[nodiscard]] bool is_leader() const { return rank_ == 0; }

    /// Whether members can read each other's memory.
    [[nodiscard]] virtual bool shares_memory() const { return true; }
    /// Whether messages may lie in a GPU's memory.
    [[nodiscard]] virtual bool carries_gpu_memory() const { return false; }
    /// Keeps something that fellows use for as long as any of them runs.
    virtual void keep(const std::shared_ptr<void>& /*shared*/) {}

    // The bytes are in use until `wait`.
    virtual void post_send(int /*to*/, std::span<const std::byte> /*bytes*/) {}
    virtual void post_receive(int /*from*/, std::span<std::byte> /*bytes*/) {}
    virtual void wait() {}

    /// Collective. Each gives as many bytes.
    virtual void all_gather_bytes(std::span<const std::byte> own, std::span<std::byte> all);

    template <class T>
    std::vector<T> all_gather(const T& own) {
        std::vector<T> all(size_, own);
        all_gather_bytes(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
        return all;
    }

    /// Collective. All combine the values in the order of the ranks, so all get the same bits.
    template <class T, class Operation>
    void reduce_each(std::span<T> values, const Operation& combine) {
        if (size_ == 1) return;
        std::vector<T> all(values.size() * size_);
        all_gather_bytes(std::as_bytes(values), std::as_writable_bytes(std::span(all)));
        for (std::size_t at = 0; at < all.size(); ++at) {
            T& value = values[at % values.size()];
            value = at < values.size() ? all[at] : combine(value, all[at]);
        }
    }
    template <class T, class Operation>
    T reduce(T value, const Operation& combine) {
        reduce_each(std::span(&value, 1), combine);
        return value;
    }
    bool any(bool holds) { return reduce(holds ? 1 : 0, std::bit_or()) != 0; }
    void meet() { any(false); }

    /// Collective. The leader is shown each member's values in turn, and holds no more than those.
    template <class T, class Visit>
    void show_leader(const std::vector<T>& own, const Visit& visit) {
        const std::vector<std::size_t> sizes = all_gather(own.size());
        if (!is_leader()) {
            post_send(0, std::as_bytes(std::span(own)));
            wait();
            return;
        }
        visit(std::span(own));
        std::vector<T> others;
        for (int from = 1; from < size_; ++from) {
            others.resize(sizes[from]);
            post_receive(from, std::as_writable_bytes(std::span(others)));
            wait();
            visit(std::span<const T>(others));
        }
    }

    /// Collective. The leader gets all members' values, one after another, and the others none.
    template <class T>
    std::vector<T> gather(std::vector<T> own) {
        if (size_ == 1) return own;
        const std::size_t total = reduce(own.size(), std::plus());
        std::vector<T> all;
        all.reserve(is_leader() ? total : 0);
        show_leader(own,
                    [&](std::span<const T> values) { all.insert(all.end(), values.begin(), values.end()); });
        return all;
    }

    /// Collective. All get all members' values, one after another.
    template <class T>
    std::vector<T> join_lists(std::vector<T> own) {
        const std::size_t total = reduce(own.size(), std::plus());
        std::vector<T> all = gather(std::move(own));
        all.resize(total);
        for (int to = 1; is_leader() && to < size_; ++to) post_send(to, std::as_bytes(std::span(all)));
        if (!is_leader()) post_receive(0, std::as_writable_bytes(std::span(all)));
        wait();
        return all;
    }

private:
    int rank_;
    int size_;
};

/// Runs `work` as each member of a team of threads, which share the cores; the leader is the calling thread.
/// If some throw, the others stop at their next wait, and the first exception is rethrown.
void run_on_threads(int size, const std::function<void(Team&)>& work);

}  // namespace tecido
