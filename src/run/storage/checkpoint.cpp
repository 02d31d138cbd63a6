#include "run/storage/checkpoint.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "run/storage/released_folder.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// What decides where the nodes of the user's order are.
std::vector<double> frame_of(const Anatomy& anatomy) {
    const VoxelShape& shape = anatomy.shape;
    if (!anatomy.mesh)
        return {shape.voxels[0],    shape.voxels[1],    shape.voxels[2],   shape.spacing_mm,
                shape.origin_mm[0], shape.origin_mm[1], shape.origin_mm[2]};
    const std::vector<Point>& points = anatomy.mesh->mesh().points;
    std::vector<double> frame = {static_cast<double>(points.size()), 0, 0, 0};
    for (std::size_t at = 0; at < 3 * points.size(); ++at)
        frame[1 + at % 3] += static_cast<double>(1 + at / 3 % 1009) * std::abs(points[at / 3][at % 3]);
    return frame;
}

/// The first node and the length of each run of consecutive nodes, in the order of the slots.
std::vector<double> list_nodes(const Geometry& geometry) {
    std::vector<double> runs;
    for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
        if (!geometry.is_used(slot)) continue;
        const auto node = static_cast<double>(geometry.number_of(slot));
        if (runs.empty() || runs[runs.size() - 2] + runs.back() != node) runs.insert(runs.end(), {node, 0});
        ++runs.back();
    }
    return runs;
}

class FileSink final : public StateSink {
public:
    FileSink(const fs::path& path, Team& team, const Geometry& geometry) : team_(team), geometry_(geometry) {
        if (team.is_leader()) file_.emplace(path);
    }

    void put(const std::string& name, int first_slot, std::span<const double> values,
             Precision precision) override {
        if (precision == Precision::mixed) return put_as<float>(name, first_slot, values);
        put_as<double>(name, first_slot, values);
    }
    void put_numbers(const std::string& name, std::span<const double> numbers) override {
        put_whole(name, numbers);
    }
    void put_text(const std::string& name, const std::string& text) override {
        put_whole(name, std::span(text));
    }

    void commit() {
        if (file_) file_->finish();
    }

private:
    template <class Item>
    void put_whole(const std::string& name, std::span<const Item> items) {
        if (file_) file_->add(name, items);
    }

    template <class Item>
    void put_as(const std::string& name, Slot first_slot, std::span<const double> values) {
        const int width = geometry_.numbering().segment_width;
        std::vector<Item> by_node;
        by_node.reserve(values.size());
        for (int first = 0; first < std::ssize(values); first += width) {
            const unsigned members = geometry_.members((first_slot + first) / width);
            for (int lane = 0; lane < width; ++lane) {
                if ((members >> lane & 1U) != 0) by_node.push_back(static_cast<Item>(values[first + lane]));
            }
        }
        if (file_) file_->begin_array(name, ItemBytes{sizeof(Item)}, geometry_.nodes());
        team_.show_leader(by_node, [&](std::span<const Item> items) { file_->append(std::as_bytes(items)); });
    }

    Team& team_;
    const Geometry& geometry_;
    std::optional<ArrayWriter> file_;
};

CheckpointReader open_checkpoint(const fs::path& path, Team& team) {
    std::error_code ignored;
    if (!fs::exists(path, ignored)) {
        throw InputError({"--resume"},
                         "there is no {}. Give the output folder of a run that was interrupted, or that had "
                         "output.checkpoint_every.",
                         path.string());
    }
    CheckpointReader file(path, team.is_leader());
    if (const std::vector sums = team.all_gather(file.checksum());
        std::ranges::count(sums, sums[0]) < team.size())
        throw InputError(
            {path.string()},
            "the ranks read different checkpoints. Give all the same folder, and let any run in it end.");
    return file;
}

}  // namespace

void write_checkpoint(const fs::path& file, Team& team, const SpatialCase& settings, const Geometry& geometry,
                      const Provenance& inputs, const std::function<void(StateSink&)>& save) {
    FileSink sink(file, team, geometry);
    sink.put_text("physics", settings.state_kind);
    if (team.is_leader()) {
        sink.put_text("inputs", format_provenance(inputs));
        sink.put_numbers("frame", frame_of(settings.anatomy));
        sink.put_numbers("nodes", list_nodes(geometry));
    }
    save(sink);
    sink.commit();
    // mpirun ends all ranks as soon as one ends.
    team.meet();
}

SavedRun::SavedRun(const fs::path& folder, Team& team, const SpatialCase& settings, const Geometry& geometry,
                   double end_ms)
    : path_(folder / checkpoint_name),
      geometry_(geometry),
      file_(open_checkpoint(path_, team)),
      may_lack_nodes_(std::ranges::any_of(settings.regions,
                                          [](const Layer& region) {
                                              return region.tissue.contains("scar") ||
                                                     region.tissue.contains("bath");
                                          })),
      most_shifted_nodes_(settings.anatomy.ventricles ? geometry.nodes() / 100 : 0) {
    if (text("physics") != settings.state_kind) refuse(fmt::format("its physics is {}", text("physics")));
    const auto is_same = [](double saved, double own) {
        return std::abs(saved - own) <= 1e-9 * std::abs(own);
    };
    const bool has_same_frame = std::ranges::equal(numbers("frame"), frame_of(settings.anatomy), is_same);
    if (settings.anatomy.has_bath_around || (may_lack_nodes_ && !has_same_frame))
        inner_box_ = find_inner_box(settings.anatomy);
    if (!inner_box_ && !has_same_frame)
        refuse("its geometry has other sizes, another spacing or other points");
    const std::vector<double> listed = numbers("nodes");
    for (std::size_t at = 0; at + 1 < listed.size(); at += 2) {
        if (!(listed[at] >= 0 && listed[at] < 1e18 && listed[at + 1] >= 1 && listed[at + 1] < 4e9))
            refuse("its list of nodes makes no sense");
        runs_.push_back(
            {static_cast<std::int64_t>(listed[at]), static_cast<std::int64_t>(listed[at + 1]), nodes_});
        nodes_ += runs_.back().count;
    }
    std::ranges::sort(runs_, {}, &Run::first_node);
    if ((nodes_ + most_shifted_nodes_ < geometry.nodes() && !may_lack_nodes_) ||
        (nodes_ > geometry.nodes() && !settings.scar))
        refuse(fmt::format("it has {} nodes, and the case has {}", format_count(static_cast<double>(nodes_)),
                           format_count(static_cast<double>(geometry.nodes()))));
    if (const std::vector<double> time_ms = numbers("time_ms"); time_ms.empty() || !(time_ms[0] >= 0))
        refuse("it has no time");
    if (const double time_ms = numbers("time_ms").at(0); time_ms > end_ms * (1 + 1e-12))
        throw InputError(
            {settings.file, 0, "time.end"},
            "the checkpoint is at {:.12g} ms, which is later. Give the end counted from the first start.",
            time_ms);
    if (!team.is_leader()) return;
    for_each_record([&](const std::string& name, const SavedArray& array) {
        if (name == HistoryNames::frames) std::ranges::copy(array.numbers(), std::back_inserter(frames_ms_));
        if (name != HistoryNames::columns) return;
        for (const std::string_view column : split(array.text(), HistoryNames::separator))
            columns_.emplace_back(column);
    });
}

std::optional<SavedRun::InnerBox> SavedRun::find_inner_box(const Anatomy& anatomy) const {
    const std::vector<double> frame = numbers("frame");
    const auto* grid = dynamic_cast<const VoxelGrid*>(&geometry_);
    const VoxelShape& shape = anatomy.shape;
    if (grid == nullptr || frame.size() != frame_of(anatomy).size() ||
        !(std::abs(frame[3] / shape.spacing_mm - 1) < 1e-9))
        return std::nullopt;
    InnerBox box{};
    for (int axis = 0; axis < 3; ++axis) {
        const double first = (frame[4 + axis] - shape.origin_mm[axis]) / shape.spacing_mm;
        if (!(std::abs(first - std::round(first)) < 1e-6 && first > -0.5 && frame[axis] >= 1 &&
              first + frame[axis] < shape.voxels[axis] + 0.5))
            return std::nullopt;
        const int factor = grid->size()[axis] / static_cast<int>(shape.voxels[axis]);
        box.first[axis] = factor * static_cast<int>(std::lround(first));
        box.size[axis] = factor * static_cast<int>(frame[axis]);
    }
    return box;
}

std::int64_t SavedRun::renumbered(std::int64_t saved_node) const {
    if (!inner_box_) return saved_node;
    const Point indices = indices_in_box(*inner_box_, saved_node);
    Voxel voxel = inner_box_->first;
    for (int axis = 0; axis < 3; ++axis) voxel[axis] += static_cast<int>(indices[axis]);
    return static_cast<const VoxelGrid&>(geometry_).number_at(voxel);
}

int SavedRun::item_of(std::int64_t saved_node) const {
    const auto after = std::ranges::upper_bound(runs_, saved_node, {}, &Run::first_node);
    if (after == runs_.begin() || saved_node >= after[-1].first_node + after[-1].count) return -1;
    return static_cast<int>(after[-1].first_item + saved_node - after[-1].first_node);
}

int SavedRun::item_near(Slot slot, const InnerBox& box) const {
    const Voxel middle = static_cast<const VoxelGrid&>(geometry_).voxel_of(slot);
    for (int index = 0; index < 27; ++index) {
        std::int64_t node = 0;
        for (int axis = 2, weight = 9; axis >= 0 && node >= 0; --axis, weight /= 3) {
            // The first offset is none.
            const int place = middle[axis] - box.first[axis] + (index / weight + 1) % 3 - 1;
            node = place >= 0 && place < box.size[axis] ? node * box.size[axis] + place : -1;
        }
        if (const int item = node < 0 ? -1 : item_of(node); item >= 0) return item;
    }
    return -1;
}

std::optional<Provenance> SavedRun::inputs() const {
    if (file_.format() > 1) return parse_provenance(file_.find("inputs").text());
    const std::optional<Setting> saved = read_released_case(folder());
    if (!saved) return std::nullopt;
    return Provenance{.settings = write_out_definitions(*saved)};
}

void SavedRun::for_each_record(const ArrayVisitor& visit) const {
    // A run that starts at 0 writes all itself.
    if (time_ms() == 0) return;
    if (file_.format() > 1) {
        const std::vector<double> extent = numbers(HistoryNames::extent);
        // A run that its caller steps has none.
        if (extent.empty()) return;
        if (extent.size() != 2 ||
            !(extent[0] >= 0 && extent[0] < 1e18 && extent[1] >= 0 && extent[1] < 0x1p32))
            refuse("it names no history");
        return read_history_file(
            folder() / history_name,
            {static_cast<std::uint64_t>(extent[0]), static_cast<std::uint32_t>(extent[1])}, visit);
    }
    // Format 1 holds its history itself, with a column's name on each line.
    std::string columns = text(HistoryNames::columns);
    std::ranges::replace(columns, '\n', HistoryNames::separator);
    file_.for_each([&](const std::string& name, const SavedArray& array) {
        if (name == HistoryNames::columns)
            return visit(name, {ItemBytes::text, std::as_bytes(std::span(columns))});
        if (name.starts_with("history/") || name.starts_with("reentry/")) visit(name, array);
    });
}

const std::vector<int>& SavedRun::items_of(int first_slot, std::size_t count) const {
    const auto [found, is_new] = items_.try_emplace({first_slot, count}, count, -1);
    std::int64_t missing = 0;
    for (int at = 0; is_new && std::cmp_less(at, count); ++at) {
        if (!geometry_.is_used(first_slot + at)) continue;
        const std::int64_t node = geometry_.number_of(first_slot + at);
        found->second[at] = inner_box_ ? item_near(first_slot + at, *inner_box_) : item_of(node);
        if (found->second[at] >= 0 || may_lack_nodes_) continue;
        if (++missing > most_shifted_nodes_ || runs_.empty())
            refuse("it has no node at " + format_point(geometry_.position_mm(first_slot + at)));
        const auto after = std::ranges::upper_bound(runs_, node, {}, &Run::first_node);
        const bool takes_earlier = after == runs_.end() ||
                                   (after != runs_.begin() &&
                                    node - after[-1].first_node - after[-1].count < after->first_node - node);
        found->second[at] =
            static_cast<int>(takes_earlier ? after[-1].first_item + after[-1].count - 1 : after->first_item);
    }
    return found->second;
}

bool SavedRun::take(const std::string& name, int first_slot, std::span<double> values) const {
    const SavedArray array = file_.find(name);
    if (std::cmp_not_equal(array.size(), nodes_)) return false;
    const std::vector<int>& items = items_of(first_slot, values.size());
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (items[at] >= 0) values[at] = array[items[at]];
    }
    return true;
}

std::vector<double> SavedRun::numbers(const std::string& name) const { return file_.find(name).numbers(); }

std::string SavedRun::text(const std::string& name) const { return std::string(file_.find(name).text()); }

void SavedRun::refuse(const std::string& cause) const {
    throw InputError({path_.string()},
                     "this checkpoint is of another case: {}. Resume with the case that made it; the "
                     "case.toml beside it is a copy.",
                     cause);
}

}  // namespace tecido
