#pragma once

#include "case/provenance.hpp"
#include "formats/checkpoint_file.hpp"
#include "parallel/part.hpp"
#include "parallel/saved_state.hpp"

namespace tecido {

inline constexpr const char* checkpoint_name = "checkpoint.tecido";
inline constexpr const char* history_name = "history.tecido";

/// Of the arrays that hold a run's history.
struct HistoryNames {
    static constexpr const char* extent = "history/extent";
    static constexpr const char* columns = "history/columns";
    static constexpr const char* rows = "history/rows";
    static constexpr const char* frames = "history/frames_ms";
    /// Between the names of columns. No text in UTF-8 has this byte.
    static constexpr char separator = '\xFF';
};

/// As a checkpoint holds it.
std::string format_provenance(const Provenance& inputs);
Provenance parse_provenance(std::string_view text);

/// Collective. The leader writes what `save` gives into a file.
void write_checkpoint(const std::filesystem::path& file, Team& team, const SpatialCase& settings,
                      const Geometry& geometry, const Provenance& inputs,
                      const std::function<void(StateSink&)>& save);

/// The checkpoint of an output folder, as a case's nodes see it.
class SavedRun final : public StateSource {
public:
    /// Collective. Refuses a checkpoint that is damaged, or of another physics or geometry, or later than
    /// `end_ms`. The case may have more scar, and a bath in a wider box. The geometry must outlive it.
    SavedRun(const std::filesystem::path& folder, Team& team, const SpatialCase& settings,
             const Geometry& geometry, double end_ms);

    [[nodiscard]] std::filesystem::path folder() const { return path_.parent_path(); }
    [[nodiscard]] double time_ms() const { return numbers("time_ms").at(0); }
    /// Empty for a checkpoint of format 1 that has lost the case beside it.
    [[nodiscard]] std::optional<Provenance> inputs() const;

    // Its history, which only the leader knows.

    /// All that were ever traced.
    [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
    [[nodiscard]] const std::vector<double>& frames_ms() const { return frames_ms_; }
    void for_each_record(const ArrayVisitor& visit) const;

    /// The present number of a node that it has.
    [[nodiscard]] std::int64_t renumbered(std::int64_t saved_node) const;

    bool take(const std::string& name, int first_slot, std::span<double> values) const override;
    [[nodiscard]] std::vector<double> numbers(const std::string& name) const override;
    [[nodiscard]] std::string text(const std::string& name) const override;
    [[nodiscard]] std::int64_t most_shifted_nodes() const override { return most_shifted_nodes_; }
    [[nodiscard]] bool has_other_physics() const override { return has_other_physics_; }
    void note_other_physics() { has_other_physics_ = true; }
    [[noreturn]] void refuse(const std::string& cause) const override;

private:
    /// Consecutive nodes of the user's order, and where they are in the file's arrays.
    struct Run {
        std::int64_t first_node;
        std::int64_t count;
        std::int64_t first_item;
    };

    /// Where its voxels lie in a wider box.
    struct InnerBox {
        Voxel first;
        Voxel size;
    };

    [[nodiscard]] std::optional<InnerBox> find_inner_box(const Anatomy& anatomy) const;
    /// -1 if it lacks the node.
    [[nodiscard]] int item_of(std::int64_t saved_node) const;
    /// That of a voxel or, since a bath may move a wall by part of a voxel, of one beside it.
    [[nodiscard]] int item_near(Slot slot, const InnerBox& box) const;
    /// -1 for padding, and for nodes that it lacks.
    [[nodiscard]] const std::vector<int>& items_of(int first_slot, std::size_t count) const;

    std::filesystem::path path_;
    const Geometry& geometry_;
    CheckpointReader file_;
    /// Baths and scar that conducts have nodes, but no state. Those who restore cells refuse a node that had
    /// none.
    bool may_lack_nodes_;
    /// The coordinates of ventricles are solved only to a tolerance, so their borders differ between
    /// versions.
    std::int64_t most_shifted_nodes_;
    bool has_other_physics_ = false;
    std::optional<InnerBox> inner_box_;
    std::vector<Run> runs_;  ///< by their first nodes
    std::int64_t nodes_ = 0;
    std::vector<std::string> columns_;
    std::vector<double> frames_ms_;
    mutable std::map<std::pair<int, std::size_t>, std::vector<int>> items_;
};

}  // namespace tecido
