#pragma once

#include "app/case/case.hpp"
#include "io/checkpoint_file.hpp"
#include "parallel/part.hpp"
#include "parallel/saved_state.hpp"

namespace tecido {

inline constexpr const char* checkpoint_name = "checkpoint.tecido";

/// Collective. The leader writes what `save` gives into a folder's checkpoint.
void write_checkpoint(const std::filesystem::path& folder, Team& team, const SpatialCase& settings,
                      const Geometry& geometry, const std::function<void(StateSink&)>& save);

/// The checkpoint of an output folder, as a case's nodes see it.
class SavedRun final : public StateSource {
public:
    /// Collective. Refuses a checkpoint that is damaged, or of another physics or geometry, or later than
    /// `end_ms`. The case may have more scar. The geometry must outlive it.
    SavedRun(const std::filesystem::path& folder, Team& team, const SpatialCase& settings,
             const Geometry& geometry, double end_ms);

    bool take(const std::string& name, int first_slot, std::span<double> values) const override;
    [[nodiscard]] std::vector<double> numbers(const std::string& name) const override;
    [[nodiscard]] std::string text(const std::string& name) const override;
    [[noreturn]] void refuse(const std::string& cause) const override;

private:
    /// Consecutive nodes of the user's order, and where they are in the file's arrays.
    struct Run {
        std::int64_t first_node;
        std::int64_t count;
        std::int64_t first_item;
    };

    /// -1 for padding.
    [[nodiscard]] const std::vector<int>& items_of(int first_slot, std::size_t count) const;

    std::filesystem::path path_;
    const Geometry& geometry_;
    CheckpointReader file_;
    std::vector<Run> runs_;  ///< by their first nodes
    std::int64_t nodes_ = 0;
    mutable std::map<std::pair<int, std::size_t>, std::vector<int>> items_;
};

}  // namespace tecido
