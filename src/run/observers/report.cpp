#include "run/observers/observers.hpp"

#include <algorithm>
#include <vector>

#include "base/files.hpp"
#include "base/side_work.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "device/kernels/arrays.hpp"
#include "parallel/share.hpp"
#include "render/report/report_page.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// Some fields at some nodes, at a bounded number of times. Frames wait on the device until the run is over,
/// so taking one never makes the host wait.
class Film {
public:
    /// `slots` are those of all parts. `gather` is the kernel of that name.
    Film(const Share& share, Kernel<kernel::GatherArguments> gather, std::span<const Slot> slots, int fields,
         int most_frames);

    /// Queues a frame, unless the film is full. Each field is an array by slot on the device.
    void take(double time_ms, std::span<const void* const> fields);
    /// Forgets the frames of this time and later.
    void cut_at(double time_ms);

    [[nodiscard]] const std::vector<double>& times_ms() const { return times_ms_; }
    /// Collective. On the leader, each frame of one field, in the order of the slots.
    [[nodiscard]] std::vector<std::vector<float>> read(int field) const;

private:
    [[nodiscard]] std::size_t start_of(std::size_t frame, int field) const {
        return (frame * fields_ + field) * own_nodes_;
    }

    const Share& share_;
    Kernel<kernel::GatherArguments> gather_;
    int fields_;
    int most_frames_;
    int own_nodes_ = 0;
    std::vector<int> positions_;  ///< on the leader: among the slots, of each part's in turn
    Buffer offsets_;
    ScalarArray frames_;
    std::vector<double> times_ms_;
};

Film::Film(const Share& share, Kernel<kernel::GatherArguments> gather, std::span<const Slot> slots,
           int fields, int most_frames)
    : share_(share), gather_(std::move(gather)), fields_(fields), most_frames_(most_frames) {
    std::vector<kernel::Offset> offsets;
    for (int at = 0; at < std::ssize(slots); ++at) {
        if (!share.own().contains(slots[at])) continue;
        offsets.push_back(slots[at]);
        positions_.push_back(at);
    }
    positions_ = share.team().gather(std::move(positions_));
    own_nodes_ = static_cast<int>(offsets.size());
    offsets_ = upload_array(share.device(), offsets);
    frames_ = ScalarArray(share.device(), share.precision(), start_of(most_frames, 0));
}

void Film::take(double time_ms, std::span<const void* const> fields) {
    if (std::ssize(times_ms_) == most_frames_) return;
    for (int field = 0; field < fields_ && own_nodes_ > 0; ++field) {
        const kernel::GatherArguments arguments{fields[field], fields[field],
                                                reinterpret_cast<const kernel::Offset*>(offsets_.get()), 1,
                                                frames_.data(start_of(times_ms_.size(), field))};
        gather_(arguments, {.items = own_nodes_});
    }
    times_ms_.push_back(time_ms);
}

void Film::cut_at(double time_ms) {
    std::erase_if(times_ms_, [&](double taken_ms) { return taken_ms >= time_ms; });
}

std::vector<std::vector<float>> Film::read(int field) const {
    std::vector<std::vector<float>> frames;
    for (std::size_t frame = 0; frame < times_ms_.size(); ++frame) {
        std::vector<float> values(own_nodes_);
        if (share_.precision() == Precision::mixed) {
            share_.device().download(values.data(), frames_.data(start_of(frame, field)),
                                     values.size() * sizeof(float));
        } else {
            std::ranges::copy(frames_.read(start_of(frame, field), own_nodes_), values.begin());
        }
        values = share_.team().gather(std::move(values));
        std::vector<float>& ordered = frames.emplace_back(values.size());
        for (std::size_t at = 0; at < values.size(); ++at) ordered[positions_[at]] = values[at];
    }
    return frames;
}

/// Pictures beyond this are only named.
constexpr std::size_t most_picture_bytes = 2'000'000;
constexpr std::size_t most_shown_nodes = 100'000;
/// In all frames of all fields, which bounds the memory on the device and the time to pack them.
constexpr std::size_t most_filmed_values = 20'000'000;
constexpr std::size_t most_film_bytes = 5'000'000;
/// In all maps of a run without time.
constexpr std::size_t most_mapped_values = 2'000'000;

int nodes_to_show(std::size_t most_values, std::size_t values_per_node) {
    return static_cast<int>(std::clamp<std::size_t>(most_values / values_per_node, 1000, most_shown_nodes));
}

class Report final : public Observer {
public:
    Report(const PreparedCase& prepared, ReportNotes notes)
        : is_wanted_(prepared.source().output.report), notes_(std::move(notes)) {
        for (const MapStyle& map : prepared.maps) {
            if (is_wanted_ && map.kind == MapStyle::Kind::state) filmed_.push_back(&map);
        }
    }

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.add_if(is_wanted_, report_name);
    }

    /// Chooses the nodes to show, and makes room on the device for their frames.
    void start(Run& run) override {
        if (filmed_.empty()) return;
        simulation_ = &run.simulation_as<FieldSimulation>();
        const std::vector<std::uint8_t> is_bath = simulation_->gather_bath();
        Scene scene;
        if (run.part.team.is_leader()) {
            scene = run.prepared.output()->scene(
                nodes_to_show(most_filmed_values, filmed_.size() * (film_spans + 1)), is_bath);
            scene_.emplace(scene, is_bath);
            for (int node = 0; node < std::ssize(scene.slots) && !is_bath.empty(); ++node) {
                if (is_bath[scene.slots[node]] != 0) bath_nodes_.push_back(node);
            }
            for (Slot& slot : scene.slots) {
                const std::vector<Slot> solved = run.prepared.solved_slots(slot);
                slot = solved.empty() ? 0 : solved[0];
            }
        }
        film_.emplace(simulation_->share(), simulation_->gather_kernel(),
                      run.part.team.join_lists(std::move(scene.slots)), static_cast<int>(filmed_.size()),
                      film_spans + 1);
        const double start_ms = simulation_->time_ms();
        const double span_ms = simulation_->is_over() ? 1 : (simulation_->last_ms() - start_ms) / film_spans;
        schedule_ = Schedule({span_ms, simulation_->step_ms(), simulation_->last_ms(), start_ms});
        sample(run);
    }

    [[nodiscard]] double next_sample_ms() const override { return schedule_.next_ms(); }
    void sample(Run& run) override {
        if (!schedule_.take(run.simulation->time_ms())) return;
        std::vector<const void*> fields;
        fields.reserve(filmed_.size());
        for (const MapStyle* map : filmed_) fields.push_back(simulation_->field(map->name).data());
        film_.value().take(simulation_->time_ms(), fields);
    }
    void cut_short(Run& /*run*/, double time_ms) override {
        if (film_) film_->cut_at(time_ms * (1 - 1e-12));
    }

    void end(Run& /*run*/) override {
        while (film_ && !film_->times_ms().empty() && frames_.size() < filmed_.size())
            frames_.push_back(film_->read(static_cast<int>(frames_.size())));
        if (scene_) packing_ = do_beside_or_now([this] { pack(); });
    }

    void finish(Run& run) override {
        if (packing_.valid()) packing_.get();
        if (is_wanted_ && !run.maps.empty() && run.part.team.is_leader()) add_maps(run);
        // The maps' file is still being written.
        if (scene_) scene_text_ = std::exchange(scene_, {}).value().text();
    }

    void close(Run& run, const std::string& summary, const std::string& why_stopped) override {
        notes_.why_stopped = why_stopped;
        notes_.insets = run.insets;
        if (summary.empty()) notes_.warnings = run.summary.warnings;
        if (is_wanted_) write_report(run.folder(), notes_, summary, scene_text_);
    }

private:
    void add_maps(Run& run) {
        if (!scene_)
            scene_.emplace(run.fields().scene(nodes_to_show(most_mapped_values, run.maps.size()), {}));
        std::vector<NodeField> maps;
        maps.reserve(run.maps.size());
        for (const SlotField& map : run.maps) maps.push_back({map.name, map.values});
        scene_->add_maps(maps);
    }

    void pack() {
        for (std::size_t field = 0; field < frames_.size(); ++field) {
            std::vector<std::vector<float>> frames = std::move(frames_[field]);
            for (std::size_t frame = 0; frame < frames.size() && filmed_[field]->needs_cells; ++frame) {
                for (const int node : bath_nodes_) frames[frame][node] = std::nanf("");
            }
            scene_.value().add_film(filmed_[field]->name, film_.value().times_ms(), frames,
                                    most_film_bytes / filmed_.size());
        }
    }

    bool is_wanted_;
    ReportNotes notes_;
    std::vector<const MapStyle*> filmed_;
    const FieldSimulation* simulation_ = nullptr;
    Schedule schedule_;
    std::vector<int> bath_nodes_;  ///< among those shown
    std::optional<Film> film_;
    std::optional<PackedScene> scene_;
    std::vector<std::vector<std::vector<float>>> frames_;  ///< by field, from the end until they are packed
    std::string scene_text_;
    std::future<void> packing_;
};

}  // namespace

void write_report(OutputFolder& folder, const ReportNotes& notes, const std::string& summary,
                  std::string_view scene) {
    PageData data = {{"title", notes.title},
                     {"version", version()},
                     {"why_stopped", notes.why_stopped},
                     {"warnings", notes.warnings},
                     {"units", notes.units},
                     {"probes", notes.probes},
                     {"time_unit", notes.time_unit},
                     {"time_unit_ms", notes.time_unit_ms},
                     {"summary", summary.empty() ? PageData::object() : PageData::parse(summary)},
                     {"case", read_bytes(folder.path() / saved_case_name)},
                     {"insets", notes.insets},
                     {"tables", PageData::array()},
                     {"pictures", PageData::array()}};
    // The page has the case already.
    data["summary"].erase("inputs");
    std::size_t picture_bytes = 0;
    std::vector<std::string> names = folder.files();
    // The tables and pictures that say most come first, and are the last to be left out.
    std::ranges::stable_sort(names, {}, [](const std::string& name) {
        const std::vector<std::string_view> usual = split("sweep probes activation apd90 voltage", ' ');
        return std::ranges::find(usual, fs::path(name).stem().string()) - usual.begin();
    });
    for (const std::string& name : names) {
        const fs::path result = folder.path() / name;
        if (result.extension() == ".csv") data["tables"].push_back(pack_table(result));
        if (result.extension() != ".png") continue;
        PageData picture = {{"file", result.filename().string()}};
        const std::string png = read_bytes(result);
        picture_bytes += png.size();
        if (picture_bytes <= most_picture_bytes) picture["png"] = to_base64(png);
        data["pictures"].push_back(std::move(picture));
    }
    write_report_page(folder.claim(report_name), data, scene);
}

std::shared_ptr<Observer> write_report(const PreparedCase& prepared, ReportNotes notes) {
    const Case& settings = prepared.source();
    notes.title = settings.name;
    notes.time_unit = settings.time_unit;
    notes.time_unit_ms = settings.time_unit_ms;
    for (const MapStyle& map : prepared.maps) {
        if (!map.unit.empty() && !map.name.ends_with("_" + map.unit)) notes.units[map.name] = map.unit;
    }
    return std::make_shared<Report>(prepared, std::move(notes));
}

}  // namespace tecido
