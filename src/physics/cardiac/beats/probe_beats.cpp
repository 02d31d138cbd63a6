#include "physics/cardiac/beats/probe_beats.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace tecido {

namespace {

constexpr const char* measure_names_name = "beats/measures";
constexpr const char* probe_rows_name = "beats/rows";
/// In a row of the history: the node, the beat's number, its time, its rest and its peak.
constexpr std::size_t leading_columns = 5;
/// A neighbour's beat that is further off is of another wave.
constexpr double longest_delay_ms = 50;

}  // namespace

std::vector<std::string> ProbeBeat::columns(const BeatSettings& settings) {
    std::vector<std::string> columns = {"activation_ms"};
    std::ranges::move(settings.measures(), std::back_inserter(columns));
    columns.insert(columns.end(),
                   {"cycle_length_ms", "diastolic_ms", "alternans_ms", "v_rest_mV", "v_peak_mV", "cv_m_per_s",
                    "cv_x_m_per_s", "cv_y_m_per_s", "cv_z_m_per_s"});
    return columns;
}

std::vector<double> ProbeBeat::row(const BeatSettings& settings) const {
    std::vector<double> values = {activation_ms};
    values.insert(values.end(), measures.begin(), measures.end());
    values.insert(values.end(),
                  {cycle_length_ms, diastolic_ms, measures[settings.apd90_measure()] - previous_apd90_ms,
                   rest_mV, peak_mV, length_of(velocity_m_per_s)});
    values.insert(values.end(), velocity_m_per_s.begin(), velocity_m_per_s.end());
    return values;
}

ProbeBeats::ProbeBeats(const PreparedTissue& prepared, const Share& share)
    : prepared_(prepared),
      team_(share.team()),
      fit_(prepared.settings().anatomy, prepared.geometry()),
      stimulated_(prepared),
      measures_(prepared.plan().beats.measures().size()) {
    for (const Slot probe : prepared.probe_slots) {
        if (probe < 0) continue;
        std::vector<Slot> around = neighbours_of(prepared.geometry(), probe);
        around.push_back(probe);
        for (const Slot user_slot : around) {
            for (const Slot slot : prepared.solved_slots(user_slot)) nodes_[slot];
        }
    }
    std::vector<Slot> own;
    for (const auto& node : nodes_) {
        if (share.own().contains(node.first)) own.push_back(node.first);
    }
    own_slots_ = {share.device(), own};
    const std::size_t row_size = kernel::sampled_values + 2 * measures_;
    sample_size_ = own.size() * row_size;
    most_queued_ =
        static_cast<int>(std::clamp<std::size_t>((1 << 16) / (nodes_.size() * row_size + 1), 1, 64));
    // The spare one is for times that round differently.
    samples_ = {share.device(), (most_queued_ + 1) * sample_size_};
}

double ProbeBeats::every_ms() const {
    return std::max(std::min(10.0, prepared_.plan().beats.shortest_beat_ms), prepared_.plan().step_ms);
}

void ProbeBeats::queue_sample(const BeatMaps& beats, double time_ms) {
    beats.sample(own_slots_, samples_.data() + queued_ms_.size() * sample_size_);
    queued_ms_.push_back(time_ms);
}

void ProbeBeats::fetch(double before_ms) {
    const auto count = std::ranges::lower_bound(queued_ms_, before_ms) - queued_ms_.begin();
    queued_ms_.clear();
    if (count == 0) return;
    const std::vector<double> all = samples_.read(0, count * sample_size_);
    for (std::ptrdiff_t sample = 0; sample < count; ++sample) {
        const auto own = std::span(all).subspan(sample * sample_size_, sample_size_);
        // The parts own the slots in order.
        take_sample(team_.gather(std::vector(own.begin(), own.end())));
    }
}

void ProbeBeats::read(const BeatMaps& beats) {
    fetch();
    queue_sample(beats, 0);
    fetch();
}

void ProbeBeats::take_sample(std::span<const double> rows) {
    auto row = rows.begin();
    for (auto node = nodes_.begin(); row != rows.end(); ++node) {
        std::vector<Beat>& own = node->second.beats;
        const auto count = static_cast<std::size_t>(row[0]);
        const auto previous = row + kernel::sampled_values;
        const auto latest = previous + static_cast<std::ptrdiff_t>(measures_);
        const auto end = latest + static_cast<std::ptrdiff_t>(measures_);
        own.resize(count, {.measures = std::vector<double>(measures_, NAN)});
        if (count > 0) own[count - 1] = {row[1], row[2], row[3], {latest, end}};
        if (count > 1) own[count - 2].measures.assign(previous, latest);
        row = end;
    }
}

Beat ProbeBeats::beat_near(Slot user_slot, double time_ms) const {
    const std::vector<Slot> slots = prepared_.solved_slots(user_slot);
    std::map<Slot, const Beat*> nearest;
    for (const Slot slot : slots) {
        const std::vector<Beat>& beats = nodes_.at(slot).beats;
        // Beats that are not known come first.
        const auto later = std::ranges::partition_point(
            beats, [&](const Beat& beat) { return !(beat.activation_ms >= time_ms); });
        double least_ms = longest_delay_ms;
        for (auto beat = later == beats.begin() ? later : later - 1; beat != beats.end() && beat <= later;
             ++beat) {
            if (!(std::abs(beat->activation_ms - time_ms) < least_ms)) continue;
            least_ms = std::abs(beat->activation_ms - time_ms);
            nearest[slot] = &*beat;
        }
    }
    const auto mean_of = [&](const auto& value_of) {
        return Subdivision::mean_over(slots, [&](Slot slot) -> double {
            return nearest.contains(slot) ? std::invoke(value_of, *nearest.at(slot)) : NAN;
        });
    };
    Beat mean{mean_of(&Beat::activation_ms), mean_of(&Beat::rest_mV), mean_of(&Beat::peak_mV)};
    for (std::size_t index = 0; index < measures_; ++index)
        mean.measures.push_back(mean_of([&](const Beat& beat) { return beat.measures[index]; }));
    return mean;
}

std::vector<ProbeBeat> ProbeBeats::of_probe(std::size_t probe) const {
    const Slot user_slot = prepared_.probe_slots[probe];
    if (prepared_.solved_slots(user_slot).empty()) return {};
    const std::vector<Slot> neighbours = neighbours_of(prepared_.geometry(), user_slot);
    const int apd90 = prepared_.plan().beats.apd90_measure();
    std::vector<ProbeBeat> found;
    for (int number = 0; const Beat& lead : nodes_.at(prepared_.solved_slots(user_slot)[0]).beats) {
        ProbeBeat beat{beat_near(user_slot, lead.activation_ms), ++number};
        if (std::isnan(beat.activation_ms)) continue;
        std::vector<double> delays_ms(neighbours.size());
        std::ranges::transform(neighbours, delays_ms.begin(), [&](Slot other) {
            return stimulated_.arrival_ms(other, beat_near(other, beat.activation_ms).activation_ms) -
                   stimulated_.arrival_ms(user_slot, beat.activation_ms);
        });
        beat.velocity_m_per_s = fit_.velocity_at(user_slot, neighbours, delays_ms);
        if (!found.empty()) {
            beat.cycle_length_ms = beat.activation_ms - found.back().activation_ms;
            beat.previous_apd90_ms = found.back().measures[apd90];
            beat.diastolic_ms = beat.cycle_length_ms - beat.previous_apd90_ms;
        }
        found.push_back(std::move(beat));
    }
    return found;
}

void ProbeBeats::save(RunHistory& history) {
    std::vector<double> rows;
    for (auto& [slot, node] : nodes_) {
        for (std::size_t index = node.saved; index < node.beats.size(); ++index) {
            const Beat& beat = node.beats[index];
            rows.insert(rows.end(),
                        {static_cast<double>(prepared_.solved().geometry().number_of(slot)),
                         static_cast<double>(index), beat.activation_ms, beat.rest_mV, beat.peak_mV});
            rows.insert(rows.end(), beat.measures.begin(), beat.measures.end());
        }
        node.saved = node.beats.empty() ? 0 : node.beats.size() - 1;
    }
    history.add<char>(measure_names_name, join(prepared_.plan().beats.measures(), "\n"));
    history.add<double>(probe_rows_name, rows);
}

void ProbeBeats::restore(const SavedRun& saved) {
    std::map<std::int64_t, Node*> by_number;
    for (auto& [slot, node] : nodes_) by_number[prepared_.solved().geometry().number_of(slot)] = &node;
    const std::vector<std::string> names = prepared_.plan().beats.measures();
    std::vector<std::size_t> places;  // of the saved measures among the present ones
    saved.for_each_record([&](const std::string& name, const SavedArray& array) {
        if (name == measure_names_name) {
            places.clear();
            for (const std::string_view measure : split(array.text(), '\n'))
                places.push_back(std::ranges::find(names, measure) - names.begin());
        }
        const std::size_t width = leading_columns + places.size();
        for (std::size_t row = 0; name == probe_rows_name && row + width <= array.size(); row += width) {
            const auto node = by_number.find(saved.renumbered(static_cast<std::int64_t>(array[row])));
            if (node == by_number.end()) continue;
            std::vector<Beat>& beats = node->second->beats;
            const auto index = static_cast<std::size_t>(array[row + 1]);
            beats.resize(std::max(beats.size(), index + 1),
                         {.measures = std::vector<double>(measures_, NAN)});
            beats[index] = {array[row + 2], array[row + 3], array[row + 4], beats[index].measures};
            for (std::size_t at = 0; at < places.size(); ++at) {
                if (places[at] < measures_)
                    beats[index].measures[places[at]] = array[row + leading_columns + at];
            }
        }
    });
}

}  // namespace tecido
