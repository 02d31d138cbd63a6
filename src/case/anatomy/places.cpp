#include "case/anatomy/places.hpp"

#include <utility>

#include "base/log.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/data.hpp"
#include "case/anatomy/geometry.hpp"
#include "case/anatomy/place_files.hpp"
#include "geometry/places/place_finder.hpp"

namespace tecido {

/// A place from a file.
struct Places::Given {
    Place place;
    bool is_row = false;
    Mesh mesh;
    std::vector<double> labels;  ///< by element, if the entry names an array
    SharedShape made;
    SharedPlace found;

    const SharedShape& shape() { return made ? made : made = shape_of_mesh(mesh); }

    const SharedPlace& in(PlaceFinder& finder) {
        if (found) return found;
        found = std::make_shared<FoundPlace>(finder.on(shape()));
        if (std::ranges::count(found->nodes, true) == 0) {
            const auto [low, high] = bounds_of(mesh.points);
            throw InputError(
                place,
                "the place, which reaches from {} to {}, lies on no node of the tissue. Check that "
                "it belongs to this geometry, and give its length_unit.",
                format_point(low), format_point(high));
        }
        if (found->missed_points > 0)
            warn(place, "{} of its {} points lie far from the tissue, and select no node.",
                 found->missed_points, mesh.nodes());
        return found;
    }
};

namespace {

/// Of an array by node, an element has the highest value of its corners.
std::vector<double> labels_by_element(const std::string& name, const DataFileKeys& keys, const Mesh& mesh) {
    std::vector<std::string> names = names_of(mesh.node_data);
    std::ranges::transform(mesh.element_data, std::back_inserter(names), &DataArray::name);
    const std::size_t index = choose_array(name, keys, keys.array, names);
    if (mesh.elements() == 0)
        throw InputError(keys.array->place, "a list of points is a place without values. Remove this.");
    if (index >= mesh.node_data.size())
        return component_of(mesh.element_data[index - mesh.node_data.size()], 0);
    const std::vector<double> by_node = component_of(mesh.node_data[index], 0);
    std::vector<double> labels(mesh.elements(), -HUGE_VAL);
    for (int element = 0; element < mesh.elements(); ++element) {
        for (const int node : mesh.corners_of(element))
            labels[element] = std::max(labels[element], by_node[node]);
    }
    return labels;
}

}  // namespace

void Places::provide(const SpatialRoot& root, const std::filesystem::path& folder, FieldReader& fields) {
    const std::optional<double> unit_mm = read_length_unit({*root.geometry, "unit"});
    for (auto& [name, entry] : root.data.members()) {
        if (is_from_run(entry)) continue;
        check_data_name(root, name, entry.place);
        read_entry(name, entry, folder, unit_mm, fields);
    }
    // A row of a table gives way to an entry of its name.
    std::erase_if(given_, [&](const auto& each) {
        return each.second->is_row && root.data->members.contains(each.first);
    });
    for (const auto& [name, given] : given_) {
        fields.provide(name, [self = shared_from_this(), own = given] {
            const auto make = [places = self.get(), own]() -> Source {
                const SharedPlace found = own->in(places->finder(own->place));
                if (own->labels.empty()) return [found](const Site& site) { return found->has(site); };
                return [found, labels = own->labels, &shape = *found->shape](const Site& site) {
                    if (!found->has(site)) return 0.0;
                    return labels[shape.pieces()[shape.nearest(site.position_mm).piece].element];
                };
            };
            return NamedData{self->once_at(Stage::tissue, own->place, make), {}, own->labels.empty()};
        });
    }
    fields.measure_with(
        [self = shared_from_this()](const DistanceRequest& request) { return self->measure(request); });
}

void Places::read_entry(const std::string& name, Setting& entry, const std::filesystem::path& folder,
                        std::optional<double> unit_mm, FieldReader& fields) {
    if (is_from_tags(entry)) {
        TECIDO_KEYS(entry, tags);
        const Field tagged = where_tagged(anatomy_, *tags, Border::larger_share);
        fields.provide(name, [tagged] {
            return NamedData{[tagged](const Site& site) { return tagged.at(site); }, {}, true};
        });
        return;
    }
    const DataFileKeys keys(entry, folder);
    if (!keys.is_place() || keys.kind == FileKind::carp_nodes) return;
    Given whole{entry.place};
    if (!keys.is_list()) {
        whole.mesh = read_place_mesh(keys, unit_mm.value_or(1));
        if (keys.array) whole.labels = labels_by_element(name, keys, whole.mesh);
        given_[name] = std::make_shared<Given>(std::move(whole));
        return;
    }
    const PlaceList list = read_place_list(keys, unit_mm, dimension_of(anatomy_));
    if (!list.nodes.empty()) {
        if (anatomy_.image || anatomy_.mesh) return;  // it is among their arrays
        throw InputError(entry.place, "this geometry takes no list of nodes. Give their positions.");
    }
    whole.mesh.points = list.points_mm;
    given_[name] = std::make_shared<Given>(std::move(whole));
    std::map<std::string, Given> rows;
    for (std::size_t row = 0; row < list.names.size(); ++row) {
        if (list.names[row].empty()) continue;
        rows.try_emplace(name + "_" + name_in_expressions(list.names[row]), Given{entry.place, true})
            .first->second.mesh.points.push_back(list.points_mm[row]);
    }
    for (auto& [row_name, row] : rows) given_.try_emplace(row_name, std::make_shared<Given>(std::move(row)));
}

Source Places::measure(const DistanceRequest& request) {
    const auto named = given_.find(request.name);
    const std::shared_ptr<Given> given = named == given_.end() ? nullptr : named->second;
    if (given && !request.through) return straight_distance(given->shape());
    const Field where = given ? Field() : request.where();
    const auto make = [this, given, where, through = request.through, place = request.place] {
        PlaceFinder& tissue = finder(place);
        const SharedPlace found =
            given ? given->in(tissue) : std::make_shared<FoundPlace>(tissue.where(where));
        if (!found->shape)
            throw InputError(
                place,
                "the distance is from a condition that holds nowhere in the tissue. Widen it, and "
                "check its units.");
        return through ? tissue.geodesic(found, *through) : tissue.straight(found);
    };
    const bool needs_no_names = given && request.through->is_uniform();
    return once_at(needs_no_names ? Stage::tissue : Stage::ventricles, request.place, make);
}

Source Places::once_at(Stage stage, const Place& place, std::function<Source()> make) {
    if (stage <= stage_) return make();
    const auto source = std::make_shared<Source>([place](const Site&) -> double {
        throw InputError(
            place,
            "this is found in the tissue, so it cannot help to define the tissue or the surfaces of "
            "[ventricles]. Use the straight distance to a file's place there, as in "
            "distance(NAME).");
    });
    waiting_.emplace_back(stage, [source, make = std::move(make)] { *source = make(); });
    return [source](const Site& site) { return (*source)(site); };
}

void Places::reach(Stage stage) {
    stage_ = stage;
    for (auto& [due, work] : waiting_) {
        if (due == stage) std::exchange(work, {})();
    }
}

PlaceFinder& Places::finder(const Place& place) {
    if (finder_) return *finder_;
    if (anatomy_.cloud)
        throw InputError(place,
                         "a cloud takes only the straight distance to a file's place. Write it like "
                         "distance(NAME) < 1 [mm].");
    if (anatomy_.mesh) return *(finder_ = find_places_in(anatomy_.mesh));
    constexpr double bytes_a_node = 60;
    require_host_memory(anatomy_.shape.box_voxels(), anatomy_.size_place, sizeof(int));
    require_host_memory(anatomy_.shape.estimate_nodes(), anatomy_.size_place, bytes_a_node);
    return *(finder_ = find_places_in(anatomy_.shape));
}

}  // namespace tecido
