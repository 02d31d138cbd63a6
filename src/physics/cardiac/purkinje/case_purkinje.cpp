#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/data.hpp"
#include "case/anatomy/geometry.hpp"
#include "physics/cardiac/cardiac_case.hpp"
#include "physics/cardiac/purkinje/growth.hpp"
#include "physics/cardiac/purkinje/junction_law.hpp"

namespace tecido {

namespace {

/// Results are given, and conditions are tested, at nodes that are no further apart.
constexpr double longest_edge_mm = 1.5;
constexpr double most_tree_length_mm = 1e6;

struct TreeKeys : Section {
    using Section::Section;
    TECIDO_KEYS(*this, file, unit, root, seed, branch_length, branch_angle, extent, ends, velocity, radius,
                model, junction, block);
};

int read_root(const Setting& root, const TreeFile& file) {
    if (root.kind == Setting::Kind::number) {
        const double point = root.number;
        if (!(point >= 0 && point < static_cast<double>(file.node_of_point.size()) &&
              point == std::floor(point)))
            throw InputError(root.place,
                             "the file has no such node. Give a number from 0 to {}, or a position.",
                             file.node_of_point.size() - 1);
        const int node = file.node_of_point[static_cast<std::size_t>(point)];
        if (node < 0)
            throw InputError(
                root.place,
                "that node of the file is on no line. Give another, counted from 0, or a position.");
        return node;
    }
    const Point point_mm = read_point(root, 3);
    const std::vector<Point>& points_mm = file.tree.lines.points;
    const auto distance_mm = [&](const Point& node_mm) { return length_of(difference(node_mm, point_mm)); };
    const auto nearest = std::ranges::min_element(points_mm, {}, distance_mm);
    if (distance_mm(*nearest) > longest_edge_mm)
        throw InputError(root.place,
                         "it is on no node of the tree. The nearest is {:.3g} mm away, at {}. Give that, or "
                         "check the units.",
                         distance_mm(*nearest), format_point(*nearest));
    return static_cast<int>(nearest - points_mm.begin());
}

void read_from_file(const TreeKeys& keys, const CardiacRoot& root, const CaseScope& scope,
                    PurkinjeSettings& into) {
    for (const Key& key : {keys.seed, keys.branch_length, keys.branch_angle, keys.extent, keys.ends})
        key.refuse_if_given("it is for a tree that is grown, and this one has a file. Remove one of them.");
    const Key of_geometry(*root.geometry, "unit");
    keys.unit.get(of_geometry ? of_geometry->text : "mm");
    into.file_unit_mm = read_length_unit(keys.unit);
    TreeFile file =
        read_tree_file(read_path(*keys.file, scope.folder), keys.file->place, into.file_unit_mm.value());
    if (keys.root) file.tree.root = read_root(*keys.root, file);
    if (!file.marks_junctions) file.tree.find_ends();
    std::erase(file.tree.ends, file.tree.root);
    into.tree = std::move(file.tree);
}

EndocardialPlace read_end(const Key& key, double apicobasal, double rotational) {
    const std::span<const Setting> both =
        as_list(key.get(Setting::of({Setting::of(apicobasal), Setting::of(rotational)})), 2, 2);
    const EndocardialPlace place{as_number(both[0]), as_number(both[1])};
    if (!(place.apicobasal >= 0 && place.apicobasal <= 1 && std::abs(place.rotational) <= 2))
        throw InputError(
            key->place,
            "it is no place on the endocardium. Give wall_apicobasal and rotational, each from 0 to 1.");
    return place;
}

Tree read_grown_tree(const TreeKeys& keys, const CaseScope& scope) {
    for (const Key& key : {keys.unit, keys.root})
        key.refuse_if_given("it is for a tree from a file. Add file, or remove this.");
    if (!scope.anatomy.ventricles)
        throw InputError(keys.place(),
                         "a tree grows only in ventricles. Add a [ventricles] table, even an empty one, or "
                         "give the tree's file.");
    GrowthSettings growth{.seed = read_seed(keys.seed),
                          .place = keys.branch_length ? keys.branch_length->place : keys.place()};
    if (keys.branch_length.get("auto").text != "auto")
        growth.branch_length_mm = as_positive(*keys.branch_length, "mm");
    growth.branch_angle = as_positive(keys.branch_angle.get("25 deg"), "rad");
    if (growth.branch_angle > 1.4)
        throw InputError(keys.branch_angle->place, "branches would turn back. Give up to \"80 deg\".");
    growth.extent = as_number(keys.extent.get(0.92));
    if (!(growth.extent >= 0.2 && growth.extent <= 1))
        throw InputError(keys.extent->place,
                         "it is a share of the way from the apex to the base. Give 0.2 to 1.");
    TECIDO_KEYS(keys.ends.get_table(), left_anterior, left_septal, left_posterior, right_bundle);
    growth.left_anterior = read_end(left_anterior, 0.75, 0.55);
    growth.left_septal = read_end(left_septal, 0.55, 0.82);
    growth.left_posterior = read_end(left_posterior, 0.25, 0.05);
    growth.right_bundle = read_end(right_bundle, 0.55, 0.5);
    return grow_tree(*scope.anatomy.ventricles, growth);
}

JunctionSettings read_junction(Setting& table, FieldReader& fields) {
    TECIDO_KEYS(table, anterograde, retrograde, resistance, where);
    JunctionSettings junction;
    if (where) junction.where = as_condition(*where, fields);
    if (resistance) {
        for (const Key& key : {anterograde, retrograde})
            key.refuse_if_given("the resistance decides the delays. Remove one of them.");
        junction.resistance_kohm = as_positive(*resistance, "kohm");
        std::tie(junction.anterograde_ms, junction.retrograde_ms) =
            usual_delays_ms(*junction.resistance_kohm);
        return junction;
    }
    const auto delay_ms = [](const Setting& delay) {
        const double own_ms = as_non_negative(delay, "ms");
        if (own_ms > 100) throw InputError(delay.place, "no junction is so slow. Give up to 100 ms.");
        return own_ms;
    };
    junction.anterograde_ms = delay_ms(anterograde.get("5 ms"));
    junction.retrograde_ms = delay_ms(retrograde.get("2 ms"));
    return junction;
}

void read_blocks_of_tree(const Setting& list, FieldReader& fields, PurkinjeSettings& into) {
    const Mesh& lines = into.tree.lines;
    const std::set<int> tags(lines.tags.begin(), lines.tags.end());
    for (const Setting& item : as_list(list, 0, 1000)) {
        const auto is_tag = [&](int tag) { return tag == item.number; };
        if (item.kind == Setting::Kind::number && tags.size() > 1 && std::ranges::any_of(tags, is_tag)) {
            into.blocked_tags.insert(static_cast<int>(item.number));
        } else if (lines.tag_names.contains(item.text)) {
            into.blocked_tags.insert(lines.tag_names.at(item.text));
        } else if (item.kind == Setting::Kind::text &&
                   (item.text.find_first_of("<>=(") != std::string::npos || fields.knows(item.text))) {
            into.blocked_places.push_back(as_condition(item, fields));
        } else if (item.text != "none") {
            std::vector<std::string> known;
            known.reserve(lines.tag_names.size());
            for (const auto& entry : lines.tag_names) known.push_back('"' + entry.first + '"');
            for (const int tag : tags) {
                if (lines.tag_names.empty() && tags.size() > 1 && known.size() < 20)
                    known.push_back(std::to_string(tag));
            }
            throw InputError(item.place,
                             "the tree has no such branch. Give {}a condition such as \"z > 10 [mm]\".",
                             known.empty() ? "" : "one of " + join(known) + ", or ");
        }
    }
}

}  // namespace

std::vector<PurkinjeSettings> read_trees(const CardiacRoot& root, const CaseScope& scope) {
    std::vector<PurkinjeSettings> trees;
    for (auto& [name, table] : root.purkinje.members()) {
        if (table.kind != Setting::Kind::table || is_in_list(name, "junction model ends"))
            throw InputError(table.place,
                             "each tree needs a name. Put its keys under a heading such as [purkinje.his].");
        if (!scope.anatomy.is_continuum())
            throw InputError(
                table.place,
                "a tree needs tissue of voxels or elements. In a network, give its cells as nodes.");
        const TreeKeys keys(table);
        PurkinjeSettings& own =
            trees.emplace_back(PurkinjeSettings{.layer = {.name = name}, .place = table.place});
        if (keys.file) {
            read_from_file(keys, root, scope, own);
        } else {
            own.tree = read_grown_tree(keys, scope);
        }
        // One that is longer is in other units, which is refused once the heart's size is known.
        if (own.tree.length_mm() < most_tree_length_mm) own.tree.subdivide(longest_edge_mm);
        own.velocity_m_per_s = as_positive(keys.velocity.get("2 m/s"), "m/s");
        if (own.velocity_m_per_s < 0.05 || own.velocity_m_per_s > 30)
            throw InputError(keys.velocity->place,
                             "{:.3g} m/s is beyond any Purkinje fibre. Give 0.05 to 30 m/s.",
                             own.velocity_m_per_s);
        own.radius_mm = as_positive(keys.radius.get("0.1 mm"), "mm");
        if (Setting& model = keys.model.get_table(); model.kind == Setting::Kind::text)
            model = {.members = {{"source", model}}, .place = model.place};
        const ModelKeys model(*keys.model);
        model.source.get("trovato2020");
        own.layer.model = read_model(model, scope.fields, scope.folder);
        own.junction = read_junction(keys.junction.get_table(), scope.fields);
        if (keys.block) read_blocks_of_tree(*keys.block, scope.fields, own);
    }
    return trees;
}

void read_tree_stimulus(const StimulusKeys& keys, const PulseTrain& pulses, const CaseScope& scope,
                        CardiacCase& into) {
    if (into.trees.empty())
        throw InputError(keys.purkinje->place, "the case has no tree. Add a table such as [purkinje.{}].",
                         as_text(*keys.purkinje));
    std::vector<std::string> names;
    std::ranges::transform(into.trees, std::back_inserter(names), &PurkinjeSettings::name);
    PurkinjeSettings& tree = into.trees[as_choice(*keys.purkinje, names)];
    for (const Key& key : {keys.tags, keys.extracellular_current, keys.extracellular_voltage})
        key.refuse_if_given("a stimulus of a tree has only a current, and a where. Remove this.");
    TreeStimulus& stimulus = tree.stimuli.emplace_back(TreeStimulus{pulses});
    if (keys.where) stimulus.where = as_condition(*keys.where, scope.fields);
    if (keys.current)
        stimulus.current_A_per_F = in_unit(as_field(*keys.current, scope.fields), parse_unit("A/F"));
}

}  // namespace tecido
