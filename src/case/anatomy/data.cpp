#include "case/anatomy/data.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/place_files.hpp"
#include "formats/carp/carp_reader.hpp"
#include "formats/mesh_files.hpp"
#include "geometry/data_array.hpp"
#include "geometry/nearest_points.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// Things that can carry data: nodes, elements or voxels.
struct Carriers {
    const char* noun;
    std::size_t count;
    std::vector<DataArray>* arrays;
    std::function<Point(int)> position_mm;
    /// If they were resampled from a list: its length, and the row of each.
    std::size_t listed = 0;
    std::span<const int> rows = {};

    [[nodiscard]] std::vector<Point> positions_mm() const {
        std::vector<Point> points(count);
        for (std::size_t item = 0; item < count; ++item) points[item] = position_mm(static_cast<int>(item));
        return points;
    }
};

/// The nodes, then the elements.
std::vector<Carriers> carriers_of(Mesh& mesh) {
    return {{"nodes", mesh.points.size(), &mesh.node_data, [&mesh](int node) { return mesh.points[node]; }},
            {"elements", mesh.shapes.size(), &mesh.element_data,
             [&mesh](int element) { return mesh.centre_of(element); }}};
}

/// Those in a key's expression, and in the definitions that it uses.
std::set<std::string> names_behind(const SpatialRoot& root, const Key& key) {
    std::set<std::string> names;
    std::vector<const Setting*> pending = {key.find()};
    while (!pending.empty()) {
        const Setting* next = pending.back();
        pending.pop_back();
        if (next == nullptr || next->kind != Setting::Kind::text || looks_like_quantity(next->text)) continue;
        for (const std::string& name :
             names_in(parse_expression(next->text, next->place, Grammar::case_file))) {
            if (names.insert(name).second && root.define) pending.push_back(Key(*root.define, name).find());
        }
    }
    return names;
}

/// A map of phases jumps by a cycle just at the wavefront, and one of starts jumps to -1 where there is none.
/// Refining the mesh must put no values in between.
void keep_jumps_of_time_maps(const SpatialRoot& root, Mesh& mesh) {
    const Key prepace = root.peek("prepace");
    const std::set<std::string> phases =
        prepace ? names_behind(root, {*prepace, "activation"}) : std::set<std::string>();
    std::set<std::string> starts;
    for (auto& [name, stimulus] : root.peek("stimulus").members())
        starts.merge(names_behind(root, {stimulus, "start"}));
    for (DataArray& array : mesh.node_data) {
        const std::string name = name_in_expressions(array.name);
        if (array.kind == DataArray::Kind::numbers &&
            (phases.contains(name) || (starts.contains(name) && std::ranges::count(array.values, -1) > 0)))
            array.kind = DataArray::Kind::jumps;
    }
}

class DataReader {
public:
    DataReader(std::vector<Carriers> targets, int dimension, fs::path folder, double unit_mm)
        : targets_(std::move(targets)),
          dimension_(dimension),
          folder_(std::move(folder)),
          unit_mm_(unit_mm) {}

    void read_all(const SpatialRoot& root) {
        for (auto& [name, entry] : root.data.members()) {
            if (is_from_run(entry) || is_from_tags(entry)) continue;
            check_data_name(root, name, entry.place);
            read(root, name, {entry, folder_});
        }
    }

private:
    /// Leaves the places that are given by positions to `Places`.
    void read(const SpatialRoot& root, const std::string& name, const DataFileKeys& keys) {
        if (keys.is_list()) {
            if (const PlaceList list = read_place_list(keys, unit_mm_, 1); !list.nodes.empty())
                keep(name, keys, of_nodes(set_of_nodes(list, listed_nodes())));
        } else if (!holds_mesh(keys.kind)) {
            keep(name, keys, read_by_order(name, keys));
        } else if (!keys.is_place()) {
            Mesh source =
                read_mesh(keys.path, keys.file->place, read_length_unit(keys.length_unit).value_or(unit_mm_));
            if (is_only_a_place(root, name, keys, source, dimension_)) {
                keys.peek("place").get_flag(true);
            } else {
                keep(name, keys, match_by_position(name, keys, source));
            }
        }
    }

    [[nodiscard]] std::size_t listed_nodes() const {
        return targets_[0].listed > 0 ? targets_[0].listed : targets_[0].count;
    }

    [[nodiscard]] std::pair<DataArray, const Carriers*> of_nodes(DataArray set) const {
        return {targets_[0].listed > 0 ? pick_items(set, targets_[0].rows) : std::move(set), targets_.data()};
    }

    void keep(const std::string& name, const DataFileKeys& keys,
              std::pair<DataArray, const Carriers*> found) {
        auto& [array, target] = found;
        array.name = name;
        if (keys.unit) array.unit = parse_unit(as_text(*keys.unit), keys.unit->place);
        for (const Carriers& each : targets_)
            std::erase_if(*each.arrays,
                          [&](const DataArray& old) { return name_in_expressions(old.name) == name; });
        target->arrays->insert(target->arrays->begin(), std::move(array));
    }

    [[nodiscard]] std::pair<DataArray, const Carriers*> read_by_order(const std::string& name,
                                                                      const DataFileKeys& keys) const {
        const Place& place = keys.file->place;
        if (keys.kind == FileKind::carp_nodes)
            return of_nodes(read_carp_vertices(keys.path, place, static_cast<int>(listed_nodes())));
        if (keys.kind != FileKind::carp_fibres && keys.kind != FileKind::carp_values) {
            throw InputError(place,
                             "data cannot be read from a file with this ending. Give a .dat, .vec, .txt, "
                             ".lon, .blon, .vtx, .surf, .csv, or a mesh such as a .vtu.");
        }
        std::vector<DataArray> arrays = keys.kind == FileKind::carp_fibres
                                            ? read_carp_fibres(keys.path, place)
                                            : std::vector{read_carp_values(keys.path, place)};
        DataArray& array = arrays[choose_array(name, keys, keys.array, names_of(arrays))];
        std::vector<std::string> counts;
        for (const Carriers& target : targets_) {
            if (target.listed > 0 && target.listed == array.items())
                return {pick_items(array, target.rows), &target};
            if (target.listed == 0 && target.count == array.items()) return {std::move(array), &target};
            counts.push_back(target.listed > 0 ? fmt::format("{} cells", target.listed)
                                               : fmt::format("{} {}", target.count, target.noun));
        }
        throw InputError(place,
                         "{} has {} rows, but the geometry has {}. Give the file that goes with this "
                         "geometry. If it lists points or nodes, add place = true.",
                         keys.path.string(), array.items(), join(counts, " and "));
    }

    [[nodiscard]] std::pair<DataArray, const Carriers*> match_by_position(const std::string& name,
                                                                          const DataFileKeys& keys,
                                                                          Mesh& source) const {
        std::vector<std::string> names = names_of(source.node_data);
        std::ranges::transform(source.element_data, std::back_inserter(names), &DataArray::name);
        const std::size_t index = choose_array(name, keys, keys.array, names);
        const bool is_by_node = index < source.node_data.size();
        const DataArray& given =
            is_by_node ? source.node_data[index] : source.element_data[index - source.node_data.size()];
        const Carriers& target = is_by_node ? targets_.front() : targets_.back();
        if (given.values.empty() || target.count == 0)
            throw InputError(keys.place(), "there is nothing to match. Check the two files.");

        const std::vector<Point> wanted = target.positions_mm();
        const Matching matching =
            match_points(carriers_of(source)[is_by_node ? 0 : 1].positions_mm(), wanted);
        const auto [low, high] = bounds_of(wanted);
        const double diagonal_mm = length_of(difference(high, low));
        const char* as_place = highest_dimension(source) < dimension_
                                   ? " To select only the nodes that lie on the file, add place = true."
                                   : "";
        if (matching.furthest > std::max(0.1 * diagonal_mm, 2 * median_edge(source))) {
            throw InputError(keys.place(),
                             "some {} are {:.3g} mm from the nearest value in {}. Check that it is of the "
                             "same organ, and give its length_unit.{}",
                             target.noun, matching.furthest, keys.path.string(), as_place);
        }
        if (matching.furthest > 1e-5 * diagonal_mm) {
            warn(keys.place(),
                 "the data lie elsewhere than the geometry's {}. Each takes the nearest value, from up to "
                 "{:.3g} mm away.{}",
                 target.noun, matching.furthest, as_place);
        }
        return {pick_items(given, matching.nearest), &target};
    }

    std::vector<Carriers> targets_;
    int dimension_;
    fs::path folder_;
    double unit_mm_;
};

}  // namespace

bool is_from_run(const Setting& entry) { return entry.members.contains("run"); }

bool is_from_tags(const Setting& entry) {
    return entry.members.contains("tags") && !entry.members.contains("file");
}

void expand_file_names(const SpatialRoot& root) {
    for (auto& [name, entry] : root.data.members()) {
        if (entry.kind == Setting::Kind::text) entry = {.members = {{"file", entry}}, .place = entry.place};
    }
}

bool may_have_file_data(const SpatialRoot& root, const fs::path& folder) {
    return std::ranges::any_of(root.data.members(), [&](auto& member) {
        if (is_from_run(member.second) || is_from_tags(member.second)) return false;
        const DataFileKeys keys(member.second, folder);
        return !keys.is_place() || !holds_mesh(keys.kind);
    });
}

void take_only_places(const SpatialRoot& root, const fs::path& folder) {
    for (auto& [name, entry] : root.data.members()) {
        if (is_from_run(entry) || is_from_tags(entry)) continue;
        const DataFileKeys keys(entry, folder);
        if (holds_mesh(keys.kind) && !keys.is_place() &&
            is_only_a_place(root, name, keys, read_mesh(keys.path, keys.file->place, 1), 0))
            keys.peek("place").get_flag(true);
        if (!keys.is_place() || keys.kind == FileKind::carp_nodes)
            throw InputError(entry.place,
                             "this geometry takes no data from files, but only places. Use a run, or "
                             "expressions under [define].");
    }
}

void check_data_name(const SpatialRoot& root, const std::string& name, const Place& place) {
    if (is_free_name(name) && name != "tag" && !(root.define && root.define->members.contains(name))) return;
    throw InputError(place,
                     "\"{}\" is taken, or cannot stand in an expression. Choose another name, of "
                     "letters, digits and _.",
                     name);
}

std::size_t choose_array(const std::string& name, const Section& entry, const Key& array,
                         const std::vector<std::string>& names) {
    const Key file = entry.peek("file");
    if (names.empty())
        throw InputError(entry.place(), "the file holds no data. Export it again with its arrays.");
    if (array) return as_choice(*array, names);
    const auto own = std::ranges::find_if(
        names, [&](const std::string& each) { return each == name || is_usual_name(each, name); });
    if (own != names.end()) return own - names.begin();
    if (names.size() == 1 || (file && kind_of_file(file->text) == FileKind::carp_fibres)) return 0;
    throw InputError(entry.place(), "the {} has several arrays: {}. Choose one, as in array = \"{}\"{}.",
                     file ? "file" : "run", join(names), names[0],
                     file ? ", or add place = true to select the nodes that lie on it" : "");
}

std::optional<double> read_length_unit(const Key& unit) {
    if (!unit) return std::nullopt;
    const std::string_view text = trim(as_text(*unit));
    Setting quantity = *unit;
    if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) == 0)
        quantity.text = fmt::format("1 {}", text);
    return as_positive(quantity, "mm");
}

void attach_data(const SpatialRoot& root, const fs::path& folder, double unit_mm, Mesh& mesh) {
    DataReader(carriers_of(mesh), highest_dimension(mesh), folder, unit_mm).read_all(root);
    keep_jumps_of_time_maps(root, mesh);
}

void attach_data(const SpatialRoot& root, const fs::path& folder, double unit_mm, VoxelImage& image) {
    const auto centre_mm = [&](int item) {
        Point point = indices_in_box(image, image.voxels[item]);
        for (int axis = 0; axis < 3; ++axis)
            point[axis] = image.origin_mm[axis] + (point[axis] + 0.5) * image.spacing_mm;
        return point;
    };
    DataReader(
        {{"voxels", image.voxels.size(), &image.data, centre_mm, image.file_cells, image.cell_of_voxel}},
        3 - static_cast<int>(std::ranges::count(image.size, 1)), folder, unit_mm)
        .read_all(root);
}

}  // namespace tecido
