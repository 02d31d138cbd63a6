#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace tecido {

/// Keeps the values that were asked for last, so that the runs of a study work out only once what they share.
/// A key must hold all that its value depends on. Threads that ask for the same one wait for the first.
template <class Value>
class Memo {
public:
    explicit Memo(std::size_t most_values) : most_values_(most_values) {}

    template <class Produce>
    Value get(const std::string& key, const Produce& produce) {
        const std::shared_ptr<Entry> entry = find(key);
        std::unique_lock lock(entry->producing);
        const Value& value = entry->value ? *entry->value : entry->value.emplace(produce());
        lock.unlock();
        return value;
    }

private:
    struct Entry {
        std::mutex producing;
        std::optional<Value> value;
        std::size_t last_use = 0;
    };

    std::shared_ptr<Entry> find(const std::string& key) {
        const std::scoped_lock lock(listing_);
        std::shared_ptr<Entry>& listed = entries_[key];
        if (!listed) listed = std::make_shared<Entry>();
        listed->last_use = ++uses_;
        if (entries_.size() > most_values_)
            entries_.erase(std::ranges::min_element(entries_, {},
                                                    [](const auto& each) { return each.second->last_use; }));
        return listed;
    }

    std::size_t most_values_;
    std::mutex listing_;
    std::map<std::string, std::shared_ptr<Entry>> entries_;
    std::size_t uses_ = 0;
};

}  // namespace tecido
