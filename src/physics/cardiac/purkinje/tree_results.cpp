#include "physics/cardiac/purkinje/tree_results.hpp"

#include "case/anatomy/anatomy_fields.hpp"
#include "formats/tables/csv_writer.hpp"
#include "formats/vtk/vtk_writer.hpp"
#include "render/pictures/mesh_views.hpp"
#include "render/report/report_page.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

constexpr const char* tree_file = "purkinje.vtu";
constexpr const char* tree_picture = "purkinje.png";
constexpr const char* junction_file = "junctions.csv";

/// All trees in one mesh.
struct Forest {
    Mesh lines;
    std::vector<float> activation_ms;
    std::vector<float> apd90_ms;
    std::vector<float> junctions;  ///< their crossings, and NaN at the other nodes
    std::vector<float> trees;

    void add(const Tree& tree, const PlacedTree& placed, const TreeBeat& beat) {
        const int first = lines.nodes();
        lines.points.insert(lines.points.end(), tree.lines.points.begin(), tree.lines.points.end());
        for (int edge = 0; edge < tree.edges(); ++edge) {
            const std::span<const int> own = tree.lines.corners_of(edge);
            lines.add_element(Shape::line, std::array{first + own[0], first + own[1]}, tree.lines.tags[edge]);
        }
        activation_ms.insert(activation_ms.end(), beat.activation_ms.begin(), beat.activation_ms.end());
        apd90_ms.insert(apd90_ms.end(), beat.apd90_ms.begin(), beat.apd90_ms.end());
        trees.resize(lines.nodes(), trees.empty() ? 0 : trees.back() + 1);
        junctions.resize(lines.nodes(), NAN);
        for (std::size_t at = 0; at < beat.crossings.size(); ++at)
            junctions[first + placed.junctions[at].node] = static_cast<float>(beat.crossings[at]);
    }

    [[nodiscard]] std::vector<NodeField> maps() const {
        std::vector<NodeField> fields = {{"activation_ms", activation_ms}};
        if (!apd90_ms.empty()) fields.push_back({"apd90_ms", apd90_ms});
        return fields;
    }

    [[nodiscard]] PageData inset() const {
        constexpr int most_nodes = 100'000;
        std::vector<Slot> slots(lines.nodes());
        std::iota(slots.begin(), slots.end(), 0);
        PackedScene scene(mesh_scene(lines, std::vector(lines.elements(), true), slots, {}, most_nodes));
        scene.add_maps(maps());
        return scene.data();
    }
};

class TreeResults final : public Observer {
public:
    TreeResults(const CardiacCase& settings, std::span<const PlacedTree> trees,
                std::function<std::vector<TreeBeat>(Run&)> beats_of)
        : case_(settings), trees_(trees), beats_of_(std::move(beats_of)) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(junction_file);
        names.add_if(case_.output.maps, tree_file);
        names.add_if(case_.output.pictures, tree_picture);
    }

    void finish(Run& run) override {
        beats_ = beats_of_(run);
        if (!run.part.team.is_leader()) return;
        for (std::size_t tree = 0; tree < trees_.size(); ++tree)
            forest_.add(case_.trees[tree].tree, trees_[tree], beats_[tree]);
        write_junctions(run.folder().claim(junction_file));
        std::vector<NodeField> fields = forest_.maps();
        fields.insert(fields.end(), {{"junction", forest_.junctions}, {"tree", forest_.trees}});
        if (case_.output.maps) VtuWriter(forest_.lines, 1).write(run.folder().claim(tree_file), fields, 1);
        if (case_.output.report) run.insets["Purkinje trees"] = forest_.inset();
        run.pictures.emplace_back([this, &run] {
            write_map_picture(run.folder().claim(tree_picture),
                              {case_.name + ": Purkinje trees", "activation time (ms)", "not activated",
                               false, MeshViews(forest_.lines, {}).panels(forest_.activation_ms)});
        });
    }

    void summarise(Run& run) override {
        for (std::size_t tree = 0; tree < trees_.size() && run.part.team.is_leader(); ++tree)
            summarise_tree(case_.trees[tree], beats_[tree], run.summary);
    }

private:
    void write_junctions(const std::filesystem::path& path) const {
        CsvWriter table(path, {"tree", "conducted", "x_mm", "y_mm", "z_mm", "purkinje_activation_ms"}, true);
        for (std::size_t tree = 0; tree < trees_.size(); ++tree) {
            for (std::size_t at = 0; at < trees_[tree].junctions.size(); ++at) {
                const int node = trees_[tree].junctions[at].node;
                const auto [x, y, z] = trees_[tree].sites[node].position_mm;
                const char* way = std::array{"retrograde", "no", "anterograde"}.at(
                    1 + static_cast<int>(beats_[tree].crossings[at]));
                table.append_labelled({case_.trees[tree].name(), way},
                                      std::array{x, y, z, beats_[tree].activation_ms[node]});
            }
        }
        table.flush();
    }

    static void summarise_tree(const PurkinjeSettings& tree, const TreeBeat& beat, Summary& summary) {
        std::vector<double> times_ms = beat.activation_ms;
        std::erase_if(times_ms, [](double time_ms) { return std::isnan(time_ms); });
        const auto activated = static_cast<double>(times_ms.size());
        const double fraction = activated / tree.tree.nodes();
        const auto captured = std::ranges::count(beat.crossings, Crossing::anterograde);
        const auto retrograde = std::ranges::count(beat.crossings, Crossing::retrograde);
        Json activation = {
            {"fraction", fraction}, {"first_ms", nullptr}, {"mean_ms", nullptr}, {"last_ms", nullptr}};
        std::string span;
        if (activated > 0) {
            const auto [first_ms, last_ms] = std::ranges::minmax(times_ms);
            activation.update({{"first_ms", first_ms},
                               {"mean_ms", std::reduce(times_ms.begin(), times_ms.end()) / activated},
                               {"last_ms", last_ms}});
            span = fmt::format(", from {} to {}", format_ms(first_ms), format_ms(last_ms));
        }
        summary.results["purkinje"][tree.name()] = {
            {"length_mm", tree.tree.length_mm()},
            {"activation", activation},
            {"junctions",
             {{"count", beat.crossings.size()}, {"captured", captured}, {"retrograde", retrograde}}}};
        summary.lines += fmt::format(
            "purkinje {}: {:.4g}% activated{}; {} of {} junctions captured the muscle, and {} conducted "
            "back\n",
            tree.name(), 100 * fraction, span, captured, beat.crossings.size(), retrograde);
        if (captured + retrograde > 0) return;
        warn(
            tree.place, "no junction of the tree captured the muscle, or conducted back. {}",
            tree.stimuli.empty() && activated == 0
                ? fmt::format("Stimulate it, with purkinje = \"{}\" in a stimulus, or give a later time.end.",
                              tree.name())
            : activated == 0 ? "Its stimulus did not excite it. Remove that stimulus's current, so that one "
                               "is chosen, or raise it."
            : fraction < 1
                ? "The wave stopped in the tree. Check its block and its root, or give a later time.end."
            : tree.junction.resistance_kohm ? "Lower junction.resistance, or give the delays in its place."
                                            : "Give a later time.end, and check that the muscle there is "
                                              "excitable and is not paced first.");
    }

    const CardiacCase& case_;
    std::span<const PlacedTree> trees_;
    std::function<std::vector<TreeBeat>(Run&)> beats_of_;
    std::vector<TreeBeat> beats_;
    Forest forest_;
};

}  // namespace

std::shared_ptr<Observer> write_trees(const CardiacCase& settings, std::span<const PlacedTree> trees,
                                      std::function<std::vector<TreeBeat>(Run&)> beats_of) {
    return std::make_shared<TreeResults>(settings, trees, std::move(beats_of));
}

}  // namespace tecido
