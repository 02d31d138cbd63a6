#include "physics/cardiac/beats/beat_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "formats/tables/csv_writer.hpp"

namespace tecido {

namespace {

constexpr const char* table_columns_name = "beats/table/columns";
/// Followed by the probe's name.
constexpr std::string_view table_rows_prefix = "beats/table/of ";

}  // namespace

BeatRows::Row& BeatRows::row_of(const std::string& probe, int beat) {
    Row& row = probes_[probe][beat];
    row.values.resize(columns_.size(), NAN);
    return row;
}

void BeatRows::set(const std::string& probe, int beat, std::span<const double> values) {
    Row& row = row_of(probe, beat);
    if (std::ranges::equal(std::as_bytes(values), std::as_bytes(std::span(row.values).first(values.size()))))
        return;
    std::ranges::copy(values, row.values.begin());
    row.is_saved = false;
}

void BeatRows::write(const std::filesystem::path& path) const {
    std::vector<std::string> header = {"probe", "beat"};
    header.insert(header.end(), columns_.begin(), columns_.end());
    CsvWriter table(path, header, false);
    for (const auto& [probe, rows] : probes_) {
        for (const auto& [beat, row] : rows) table.append_labelled({probe, std::to_string(beat)}, row.values);
    }
    table.flush();
}

void BeatRows::save(RunHistory& history) {
    history.add<char>(table_columns_name, join(columns_, "\n"));
    for (auto& [probe, rows] : probes_) {
        std::vector<double> changed;
        for (auto& [beat, row] : rows) {
            if (std::exchange(row.is_saved, true)) continue;
            changed.push_back(beat);
            changed.insert(changed.end(), row.values.begin(), row.values.end());
        }
        if (!changed.empty()) history.add<double>(std::string(table_rows_prefix) + probe, changed);
    }
}

void BeatRows::restore(const SavedRun& saved) {
    std::vector<std::size_t> places;  // of the saved columns
    saved.for_each_record([&](const std::string& name, const SavedArray& array) {
        if (name == table_columns_name) {
            places.clear();
            for (const std::string_view column : split(array.text(), '\n')) {
                places.push_back(std::ranges::find(columns_, column) - columns_.begin());
                if (places.back() == columns_.size()) columns_.emplace_back(column);
            }
        }
        if (!name.starts_with(table_rows_prefix)) return;
        for (std::size_t at = 0; at + places.size() < array.size();) {
            Row& row = row_of(name.substr(table_rows_prefix.size()), static_cast<int>(array[at++]));
            for (const std::size_t place : places) row.values[place] = array[at++];
            row.is_saved = true;
        }
    });
}

}  // namespace tecido
