#pragma once

#include "case/provenance.hpp"
#include "run/run_options.hpp"
#include "run/storage/checkpoint.hpp"
#include "run/storage/output_folder.hpp"

namespace tecido {

/// One part's side of what a run keeps: its folder, its inputs, and the checkpoint that it goes on from.
class RunRecord {
public:
    /// Collective. The leader takes hold of the folder. All arguments must outlive it.
    RunRecord(const RunOptions& options, const CaseFile& source, Team& team = Part::alone());

    /// Collective. Opens the checkpoint, if the options name one. It refuses changes to the case that cannot
    /// act from there, and in place any change to the physics.
    void resume(const SpatialCase& settings, const Geometry& geometry, double last_ms);
    /// Null unless the run goes on from one.
    [[nodiscard]] const SavedRun* saved() const { return saved_.get(); }
    void close_checkpoint() { saved_.reset(); }

    /// Once nothing else can be refused: the leader clears the folder for these results.
    void start(ResultNames names);
    /// Null but for the leader of a run that has one.
    [[nodiscard]] OutputFolder* folder() const { return folder_.get(); }
    [[nodiscard]] const Provenance& inputs() const { return inputs_; }

    /// Collective. The leader writes what `save` gives into the folder's checkpoint.
    void write_checkpoint(const SpatialCase& settings, const Geometry& geometry,
                          const std::function<void(StateSink&)>& save) const;

private:
    /// Whether the physics has changed, apart from the stimuli.
    bool compare_with_checkpoint(double last_ms);

    const RunOptions& options_;
    const CaseFile& source_;
    Team& team_;
    std::unique_ptr<OutputFolder> folder_;
    Provenance inputs_;
    std::unique_ptr<SavedRun> saved_;
};

}  // namespace tecido
