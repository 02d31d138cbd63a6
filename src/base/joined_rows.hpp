#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

namespace tecido {

/// The pieces into which links join some rows. Threads may join at once.
class JoinedRows {
public:
    explicit JoinedRows(int rows) : parents_(rows) { std::iota(parents_.begin(), parents_.end(), 0); }

    /// The lowest row of its piece.
    int root_of(int row) {
        for (int parent = link(row).load(); parent != row; parent = link(row).load()) {
            const int next = link(parent).load();
            if (next != parent) link(row).store(next, std::memory_order_relaxed);
            row = next;
        }
        return row;
    }

    void join(int one, int other) {
        for (one = root_of(one), other = root_of(other); one != other;
             one = root_of(one), other = root_of(other)) {
            if (int higher = std::max(one, other);
                link(higher).compare_exchange_strong(higher, std::min(one, other)))
                return;
        }
    }

private:
    std::atomic_ref<int> link(int row) { return std::atomic_ref(parents_[row]); }

    std::vector<int> parents_;
};

}  // namespace tecido
