#include "app/results/run_history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"

namespace tecido {

void RunHistory::replay(const std::function<void(std::vector<std::vector<double>>)>& visit) const {
    constexpr std::size_t most_rows = 4096;
    std::vector<std::vector<double>> rows;
    for (auto next = values.begin(); next != values.end(); next += std::ssize(columns)) {
        rows.emplace_back(next, next + std::ssize(columns));
        if (rows.size() == most_rows) visit(std::exchange(rows, {}));
    }
    visit(rows);
}

void RunHistory::save(StateSink& sink) const {
    sink.put_text("history/columns", join(columns, "\n"));
    sink.put_numbers("history/rows", values);
    sink.put_numbers("history/frames_ms", frames_ms);
}

void RunHistory::restore(const StateSource& source, const std::filesystem::path& folder) {
    const double last_ms = source.numbers("time_ms").at(0) * (1 + 1e-12);
    // A run that starts at 0 writes all itself.
    if (last_ms == 0) return;
    frame_folder = folder;
    frames_ms = source.numbers("history/frames_ms");
    std::erase_if(frames_ms, [&](double time_ms) { return time_ms > last_ms; });
    const std::string listing = source.text("history/columns");
    const std::vector<std::string_view> saved = split(listing, '\n');
    std::vector<std::size_t> places(columns.size());
    std::ranges::transform(columns, places.begin(), [&](const std::string& name) {
        return std::ranges::find(saved, name) - saved.begin();
    });
    const std::vector<double> rows = source.numbers("history/rows");
    for (std::size_t first = 0; first + saved.size() <= rows.size() && rows[first] <= last_ms;
         first += saved.size()) {
        for (const std::size_t place : places)
            values.push_back(place < saved.size() ? rows[first + place] : std::nan(""));
    }
}

}  // namespace tecido
