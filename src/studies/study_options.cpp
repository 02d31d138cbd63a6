#include "studies/study_options.hpp"

#include <atomic>

namespace tecido {

void StudyOptions::share_work(
    StudyProgress& progress, const std::vector<std::string>& keys, int most_at_once,
    const std::function<nlohmann::json(std::size_t number, Device& own)>& work) const {
    std::vector<std::size_t> missing;
    for (std::size_t number = 0; number < keys.size() && team.is_leader(); ++number) {
        if (!progress.find(keys[number])) missing.push_back(number);
    }
    missing = team.join_lists(missing);
    // Only the leader has the folder, so ranks hand their results over after each turn.
    const std::size_t turn =
        team.size() > 1 ? static_cast<std::size_t>(team.size()) * team.reduce(most_at_once, std::ranges::min)
                        : missing.size();
    for (std::size_t first = 0; first < missing.size(); first += turn) {
        const std::span<const std::size_t> all =
            std::span(missing).subspan(first, std::min(turn, missing.size() - first));
        std::vector<std::size_t> own;
        for (std::size_t at = team.rank(); at < all.size(); at += team.size()) own.push_back(all[at]);
        const int at_once = std::max(1, std::min(static_cast<int>(own.size()), most_at_once));
        std::atomic<int> started = 0;
        const auto take = [&](std::size_t at) {
            // A rank has one GPU, and a lone process has all.
            thread_local const int distance = team.size() > 1 ? 0 : started++;
            progress.add(keys[own[at]], work(own[at], *device.open_sibling(distance)));
        };
        Batch{at_once, std::max(1, threads / at_once)}.take(own.size(), take, [] {});
        stop_if_asked();
        for (std::size_t at = 0; at < all.size() && team.size() > 1; ++at) {
            const std::string text = std::cmp_equal(at % team.size(), team.rank())
                                         ? progress.find(keys[all[at]]).value().dump()
                                         : "";
            progress.add(keys[all[at]],
                         nlohmann::json::parse(team.join_lists(std::vector(text.begin(), text.end()))));
        }
    }
}

}  // namespace tecido
