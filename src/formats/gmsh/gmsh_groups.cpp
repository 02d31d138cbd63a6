#include <numeric>
#include <ranges>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/gmsh/gmsh_listing.hpp"

namespace tecido {

namespace {

/// Tags and names for a file's groups of lines, faces and volumes, distinct across dimensions.
///
/// A group keeps its number unless one of a higher dimension has it. Then surface 3 becomes 13 and curve 3
/// becomes 23, or 103 and 203 if the numbers reach 10, and so on.
struct GmshTags {
    /// For each owner, a tag for each of its groups, or 0 alone if it is in none. A boundary between
    /// partitions has no tag.
    std::vector<std::vector<int>> of_owner;
    std::map<std::string, int> names;
};

using Key = GmshListing::Key;

constexpr std::array dimension_names = {"point", "curve", "surface", "volume"};

/// The first few of some phrases, for a warning.
std::string first_few(std::vector<std::string> phrases) {
    constexpr std::size_t most_shown = 6;
    if (phrases.size() > most_shown) {
        phrases[most_shown] = fmt::format("and likewise {} more", phrases.size() - most_shown);
        phrases.resize(most_shown + 1);
    }
    return join(phrases);
}

/// The owners that have elements other than points.
std::set<int> owners_in_use(const GmshListing& listing) {
    std::set<int> used(listing.mesh.tags.begin(), listing.mesh.tags.end());
    std::erase_if(used, [&](int owner) { return listing.owners[owner].is_partition_boundary; });
    return used;
}

/// The higher dimension keeps a name that two groups share.
std::map<std::string, int> choose_names(const std::map<Key, std::string>& group_names,
                                        const std::map<Key, int>& tag_of, const std::string& file) {
    std::map<std::string, int> names;
    std::vector<std::pair<std::string, int>> repeated;
    for (const auto& [group, name] : std::ranges::reverse_view(group_names)) {
        if (group.first == 0) continue;
        const int tag = tag_of.at(group);
        if (!names.emplace(name, tag).second) repeated.emplace_back(name, tag);
    }
    std::vector<std::string> changes;
    for (auto& [name, tag] : repeated) {
        while (!names.emplace(name, tag).second) name += fmt::format("_{}", tag);
        changes.push_back(fmt::format("tag {} is called \"{}\"", tag, name));
    }
    if (!changes.empty()) warn({file}, "groups share a name, so {}.", first_few(changes));
    return names;
}

GmshTags tags_of_groups(const GmshListing& listing, const std::string& file) {
    GmshTags tags{std::vector<std::vector<int>>(listing.owners.size())};
    const std::set<int> used = owners_in_use(listing);
    const bool has_groups =
        std::ranges::any_of(used, [&](int owner) { return !listing.owners[owner].groups.empty(); });
    std::map<Key, int> tag_of;
    for (const int index : used) {
        const GmshListing::Owner& owner = listing.owners[index];
        tags.of_owner[index] =
            owner.groups.empty() ? std::vector{has_groups ? 0 : owner.entity} : owner.groups;
        for (const int number : tags.of_owner[index]) tag_of[{owner.dimension, number}];
    }
    for (const auto& [group, name] : listing.group_names) {
        if (group.first == 0) continue;
        if (!has_groups) {
            warn({file},
                 "no element is in a physical group, so the groups' names are ignored and the tags are "
                 "elementary entities. Save it without Mesh.SaveAll, or as version 4.1.");
            break;
        }
        tag_of[group];
    }

    if (const std::string changes = choose_distinct_tags(tag_of); !changes.empty()) {
        warn({file}, "{} of different dimensions share numbers, so {}.",
             has_groups ? "physical groups" : "elementary entities", changes);
    }
    for (const int index : used) {
        for (int& tag : tags.of_owner[index]) tag = tag_of.at({listing.owners[index].dimension, tag});
    }
    if (has_groups) tags.names = choose_names(listing.group_names, tag_of, file);
    return tags;
}

/// The same for any order of the corners, since Gmsh turns an element over for some groups.
std::uint64_t hash_of(std::span<const int> corners) {
    std::uint64_t sum = 0;
    for (const int node : corners) {
        const std::uint64_t bits = (static_cast<std::uint64_t>(node) + 1) * 0x9E3779B97F4A7C15;
        const std::uint64_t mixed = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
        sum += mixed ^ mixed >> 32;
    }
    return sum;
}

/// For each listed element of `dimension`, the first that has its corners; for the others, themselves.
std::vector<int> first_listings(const Mesh& listed, int dimension) {
    std::vector<std::pair<std::uint64_t, int>> hashes;
    for (int element = 0; element < listed.elements(); ++element) {
        if (dimension_of(listed.shapes[element]) != dimension) continue;
        hashes.emplace_back(hash_of(listed.corners_of(element)), element);
    }
    std::ranges::sort(hashes);
    std::vector<int> first(listed.elements());
    std::iota(first.begin(), first.end(), 0);
    for (std::size_t at = 1; at < hashes.size(); ++at) {
        const int element = hashes[at].second;
        const int before = hashes[at - 1].second;
        if (hashes[at].first == hashes[at - 1].first &&
            std::ranges::is_permutation(listed.corners_of(element), listed.corners_of(before))) {
            first[element] = first[before];
        }
    }
    return first;
}

/// The own tag of each element of `dimension`, kept at its first listing. Of several groups the smallest
/// wins, so that a scar within a wall stands out. `further` gets the listings that the others lose to it.
std::vector<int> single_tags(const Mesh& listed, int dimension, const std::vector<int>& first,
                             const GmshTags& tags, std::map<int, std::vector<int>>& further) {
    const auto for_each_tag = [&](const auto& visit) {
        for (int element = 0; element < listed.elements(); ++element) {
            if (dimension_of(listed.shapes[element]) != dimension) continue;
            for (const int tag : tags.of_owner[listed.tags[element]]) {
                if (tag != 0) visit(first[element], tag);
            }
        }
    };
    std::map<int, std::int64_t> size_of;
    for_each_tag([&](int, int tag) { ++size_of[tag]; });

    std::vector<int> chosen(listed.elements());
    for_each_tag([&](int element, int tag) {
        int& best = chosen[element];
        if (best == 0) best = tag;
        if (best == tag) return;
        if (std::pair(size_of[tag], tag) < std::pair(size_of[best], best)) std::swap(best, tag);
        further[tag].push_back(element);
    });
    return chosen;
}

/// `source` is the listing that each element of the mesh comes from.
DataArray rearranged(DataArray array, const std::vector<int>& first, const std::vector<int>& source) {
    const std::size_t width = array.components;
    // Gmsh gives values to only one of an element's listings.
    for (std::size_t at = 0; at < array.values.size(); ++at) {
        double& kept = array.values[first[at / width] * width + at % width];
        if (std::isnan(kept)) kept = array.values[at];
    }
    return pick_items(array, source);
}

void add_point_sets(GmshListing& listing, const RecordFile& file) {
    std::map<std::string, std::vector<double>> sets;
    for (const auto& [owner, nodes] : listing.nodes_of_point_owner) {
        for (const int group : listing.owners[owner].groups) {
            const auto name = listing.group_names.find({0, group});
            if (name == listing.group_names.end()) continue;
            std::vector<double>& members = sets[name->second];
            if (members.empty()) listing.claim_values(file, listing.mesh.nodes());
            members.resize(listing.mesh.nodes());
            for (const int node : nodes) members[node] = 1;
        }
    }
    for (auto& [name, members] : sets) {
        listing.mesh.node_data.push_back(
            {.name = name, .values = std::move(members), .kind = DataArray::Kind::set});
    }
}

}  // namespace

std::string choose_distinct_tags(std::map<Key, int>& tag_of) {
    constexpr int widest_step = 100'000'000;
    std::set<int> numbers;
    int step = 10;
    for (const auto& [group, tag] : tag_of) {
        numbers.insert(group.second);
        while (step <= group.second && step < widest_step) step *= 10;
    }
    std::vector<std::string> changes;
    std::set<int> taken;
    int spare = 0;
    for (int dimension = 3; dimension > 0; --dimension) {
        for (auto& [group, tag] : tag_of) {
            if (group.first != dimension) continue;
            tag = group.second;
            if (tag == 0 || taken.insert(tag).second) continue;
            spare = std::max(spare + 1, (3 - dimension) * step + tag % step);
            while (numbers.contains(spare)) ++spare;
            tag = spare;
            changes.push_back(
                fmt::format("{} {} has the tag {}", dimension_names[dimension], group.second, tag));
        }
    }
    return first_few(changes);
}

Mesh tagged_gmsh_mesh(GmshListing listing, const RecordFile& file) {
    add_point_sets(listing, file);
    Mesh& listed = listing.mesh;
    const GmshTags tags = tags_of_groups(listing, file.name());
    const int highest = dimension_of(std::ranges::max(listed.shapes, {}, dimension_of));
    const std::vector<int> first = first_listings(listed, highest);
    std::map<int, std::vector<int>> further;
    const std::vector<int> single_tag = single_tags(listed, highest, first, tags, further);

    Mesh mesh{.points = std::move(listed.points),
              .tag_names = tags.names,
              .node_data = std::move(listed.node_data)};
    mesh.corners.reserve(listed.corners.size());
    std::vector<int> source;
    int repeated = 0;
    for (int element = 0; element < listed.elements(); ++element) {
        std::span<const int> own_tags = tags.of_owner[listed.tags[element]];
        if (first[element] != element) {
            repeated += listed.tags[element] == listed.tags[first[element]];
            continue;
        }
        if (single_tag[element] != 0) own_tags = {&single_tag[element], 1};
        for (const int tag : own_tags) {
            mesh.add_element(listed.shapes[element], listed.corners_of(element), tag);
            source.push_back(element);
        }
    }
    for (const auto& [tag, listings] : further) {
        listing.claim_values(file, mesh.elements());
        std::vector<bool>& members = mesh.further_tags[tag];
        members.resize(mesh.elements());
        for (const int each : listings) {
            const auto element = std::ranges::lower_bound(source, each);
            if (element != source.end()) members[element - source.begin()] = true;
        }
    }
    if (repeated > 0) {
        warn({file.name()}, "{} elements repeat others of the same group, and are left out.", repeated);
    }
    if (std::ranges::any_of(listing.owners, &GmshListing::Owner::is_partition_boundary)) {
        warn({file.name()}, "the partitions are joined, and the boundaries between them left out.");
    }
    if (mesh.shapes.empty()) {
        throw InputError({file.name()},
                         "there are only the boundaries of partitions. Save the mesh unpartitioned.");
    }
    for (DataArray& array : listed.element_data) {
        const std::int64_t copies = std::max(mesh.elements() - listed.elements(), 0);
        listing.claim_values(file, copies * array.components);
        mesh.element_data.push_back(rearranged(std::move(array), first, source));
    }
    return mesh;
}

}  // namespace tecido
