#pragma once

// What the module does, in plain C++. Each runs within a Job.

#include "app/placement.hpp"
#include "case/case_file.hpp"
#include "formats/vtk/vtk_results_reader.hpp"
#include "physics/cardiac/live_tissue.hpp"

namespace tecido::python {

/// A case from TOML that was made of a dict. Its paths are relative to the working folder.
CaseFile case_from_text(const std::string& toml);

/// The voxels along x, y and z, as far as there are axes. Empty unless the geometry is a box.
std::vector<std::int64_t> box_size_of(const CaseFile& file);

/// Like `tecido run`, without its report.
void run_quietly(CaseFile file, CommandOptions options, bool show_progress);

/// A simulation with the device that it stands on.
struct PlacedSimulation {
    PlacedSimulation(CaseFile file, const CommandOptions& options);
    /// On the same device.
    PlacedSimulation(const PlacedSimulation& other) : device(other.device), run(other.run->copy()) {}

    /// Goes on as a branch with another case, or is left as it was.
    void change(CaseFile file);
    /// `where` is a condition of the position, or else `mask` has a value for each node.
    void stimulate(const std::string& where, std::span<const double> mask, const std::string& current,
                   const PulseTrain& pulses) const;
    /// Refuses a simulation of anything else.
    [[nodiscard]] LiveTissue& tissue() const;

    std::shared_ptr<Device> device;
    std::unique_ptr<SteppedRun> run;
};

/// The geometry and all the arrays of a file of maps or of a frame.
struct ResultFile {
    explicit ResultFile(const std::filesystem::path& path);

    Snapshot geometry;
    std::vector<DataArray> arrays;
};

}  // namespace tecido::python
