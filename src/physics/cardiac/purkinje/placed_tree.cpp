#include "physics/cardiac/purkinje/placed_tree.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

namespace {

double diagonal_of(const std::array<Point, 2>& box_mm) { return length_of(difference(box_mm[1], box_mm[0])); }

/// With the tree's coordinates multiplied by a factor.
double share_of_ends_on_muscle(const Tree& tree, const MuscleFinder& muscle, double factor) {
    // A tree that is a speck may lie on the muscle by chance.
    const double size_mm = factor * diagonal_of(bounds_of(tree.lines.points));
    if (size_mm < 2e-3 * diagonal_of(muscle.geometry().bounds_mm())) return 0;
    const auto is_near = [&](int node) {
        const Point point_mm = times(factor, tree.lines.points[node]);
        return muscle.nearest(point_mm) || muscle.is_in_scar(point_mm);
    };
    return static_cast<double>(std::ranges::count_if(tree.ends, is_near)) /
           static_cast<double>(tree.ends.size());
}

/// Ends may run free through a cavity, but not most of them.
void refuse_misplaced(const PurkinjeSettings& settings, const MuscleFinder& muscle) {
    constexpr double least_share = 0.5;
    const Tree& tree = settings.tree;
    if (tree.ends.empty())
        throw InputError(settings.place,
                         "the tree has no end but its root, so it has no junction. Give a tree with free "
                         "ends, or another root.");
    if (!settings.file_unit_mm) return;
    const double share = share_of_ends_on_muscle(tree, muscle, 1);
    if (share >= least_share || (share > 0 && settings.junction.where)) return;
    std::string remedy = "Check its unit, and that it is in the heart's coordinates.";
    if (share > 0)
        remedy += " If only some ends are meant to be junctions, select those with junction.where.";
    for (const auto& [unit, unit_mm] : {std::pair{"m", 1e3}, {"cm", 10.0}, {"mm", 1.0}, {"um", 1e-3}}) {
        if (share_of_ends_on_muscle(tree, muscle, unit_mm / *settings.file_unit_mm) >= least_share)
            remedy = fmt::format("It would fit with unit = \"{}\".", unit);
    }
    const std::array<Point, 2> own_mm = bounds_of(tree.lines.points);
    const std::array<Point, 2> heart_mm = muscle.geometry().bounds_mm();
    throw InputError(settings.place,
                     "{} of the tree's ends lie on the muscle. The tree runs from {} to {}, and the tissue "
                     "from {} to {}. {}",
                     share > 0 ? fmt::format("only {:.2g}%", 100 * share) : "none", format_point(own_mm[0]),
                     format_point(own_mm[1]), format_point(heart_mm[0]), format_point(heart_mm[1]), remedy);
}

std::vector<int> select_nodes(const Field& where, const PlacedTree& placed) {
    std::vector<int> nodes;
    for (int node = 0; const double holds : where.finite_at(placed.sites)) {
        if (holds != 0) nodes.push_back(node);
        ++node;
    }
    return nodes;
}

[[noreturn]] void refuse_selection(const Field& where, const Tree& tree, std::string_view wanted) {
    const std::array<Point, 2> box_mm = bounds_of(tree.lines.points);
    throw InputError(where.place(),
                     "it selects no {} of the tree, which runs from {} to {}. Widen it, and check its units.",
                     wanted, format_point(box_mm[0]), format_point(box_mm[1]));
}

/// A named branch is cut where it begins, so a wave from below still runs up it.
std::vector<bool> find_cuts(const PurkinjeSettings& settings, const PlacedTree& placed,
                            std::span<const TreePaths::Step> from_root) {
    const Tree& tree = settings.tree;
    std::vector<bool> is_cut(tree.edges());
    std::vector<int> tag_into(tree.nodes(), -1);
    for (const auto& [node, edge] : from_root) {
        if (edge >= 0) tag_into[node] = tree.lines.tags[edge];
    }
    for (int edge = 0; edge < tree.edges(); ++edge) {
        const int tag = tree.lines.tags[edge];
        is_cut[edge] =
            settings.blocked_tags.contains(tag) &&
            std::ranges::any_of(tree.lines.corners_of(edge), [&](int node) { return tag_into[node] != tag; });
    }
    const IndexLists edges_at = tree.edges_at_nodes();
    for (const Field& where : settings.blocked_places) {
        const std::vector<int> nodes = select_nodes(where, placed);
        if (nodes.empty()) refuse_selection(where, tree, "node");
        for (const int node : nodes) {
            for (const int edge : edges_at[node]) is_cut[edge] = true;
        }
    }
    return is_cut;
}

}  // namespace

MuscleFinder::MuscleFinder(const Geometry& geometry, const ScarFinder& scar,
                           std::function<bool(Slot)> has_cells)
    : geometry_(geometry),
      scar_(scar),
      has_cells_(std::move(has_cells)),
      reach_mm_(std::max({2 * geometry.spacing_mm(), 0.02 * diagonal_of(geometry.bounds_mm())})) {
    if (!has_cells_ && dynamic_cast<const VoxelGrid*>(&geometry) != nullptr) return;
    for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
        if (!geometry.is_used(slot) || !this->has_cells(slot)) continue;
        slots_.push_back(slot);
        points_mm_.push_back(geometry.position_mm(slot));
    }
    tree_.emplace(points_mm_);
}

std::optional<Slot> MuscleFinder::nearest(const Point& point_mm) const {
    if (!tree_) return geometry_.nearest(point_mm);
    NearPoints near;
    tree_->find(point_mm, 1, near);
    if (near.points.empty() || near.squares[0] > reach_mm_ * reach_mm_) return std::nullopt;
    return slots_[near.points[0]];
}

bool MuscleFinder::is_in_scar(const Point& point_mm) const {
    const std::optional<Slot> slot = nearest(point_mm);
    return scar_.covers(point_mm, slot ? std::optional(geometry_.position_mm(*slot)) : std::nullopt);
}

PlacedTree place_tree(const PurkinjeSettings& settings, const MuscleFinder& muscle) {
    refuse_misplaced(settings, muscle);
    const Tree& tree = settings.tree;
    const TreePaths paths(tree);
    PlacedTree placed;
    std::vector<std::optional<Slot>> slots;
    std::vector<double> distances_mm(tree.nodes(), HUGE_VAL);
    std::vector<int> on_muscle;
    Slot any_slot = 0;
    while (!muscle.geometry().is_used(any_slot)) ++any_slot;
    for (int node = 0; node < tree.nodes(); ++node) {
        const std::optional<Slot> slot = slots.emplace_back(muscle.nearest(tree.lines.points[node]));
        placed.sites.push_back(
            {tree.lines.points[node], muscle.geometry().site(slot.value_or(any_slot)).node});
        if (slot) distances_mm[on_muscle.emplace_back(node)] = 0;
    }
    // A fibre that runs free has the data of the muscle that it last touched.
    for (const auto& [node, edge] : paths.spread(distances_mm, on_muscle)) {
        if (edge >= 0) placed.sites[node].node = placed.sites[tree.other_end(edge, node)].node;
    }

    const std::vector<double> is_chosen = settings.junction.where.value_or(1.0).finite_at(placed.sites);
    for (const int node : tree.ends) {
        if (const std::optional<Slot> slot = slots[node];
            slot && is_chosen[node] != 0 && !muscle.is_in_scar(tree.lines.points[node]))
            placed.junctions.push_back({node, *slot});
    }
    if (placed.junctions.empty() && settings.junction.where)
        refuse_selection(*settings.junction.where, tree, "end on the muscle");
    if (placed.junctions.empty())
        throw InputError(settings.place, "no end of the tree lies on living muscle. Make the scar smaller.");

    std::ranges::fill(distances_mm, HUGE_VAL);
    distances_mm[tree.root] = 0;
    const std::vector<TreePaths::Step> from_root = paths.spread(distances_mm, {&tree.root, 1});
    if (std::ssize(from_root) < tree.nodes())
        warn(settings.place,
             "{:.2g}% of the tree is not joined to its root, so only the muscle can excite it. To stimulate "
             "it, give a stimulus a where.",
             100 * (1 - static_cast<double>(from_root.size()) / tree.nodes()));
    placed.is_cut = find_cuts(settings, placed, from_root);
    for (const TreeStimulus& stimulus : settings.stimuli) {
        placed.stimulated.push_back(stimulus.where ? select_nodes(*stimulus.where, placed)
                                                   : std::vector{tree.root});
        if (stimulus.where && placed.stimulated.back().empty())
            refuse_selection(*stimulus.where, tree, "node");
    }
    return placed;
}

std::string describe_tree(const PurkinjeSettings& settings, const PlacedTree& placed) {
    const auto off_muscle = settings.tree.ends.size() - placed.junctions.size();
    return fmt::format("purkinje {}: {} mm of fibre at {:.3g} m/s, with {} junction{}{}\n", settings.name(),
                       format_count(std::round(settings.tree.length_mm())), settings.velocity_m_per_s,
                       format_count(static_cast<double>(placed.junctions.size())),
                       placed.junctions.size() == 1 ? "" : "s",
                       off_muscle > 0 ? fmt::format("; {} more end{} not joined to living muscle", off_muscle,
                                                    off_muscle == 1 ? " is" : "s are")
                                      : "");
}

}  // namespace tecido
