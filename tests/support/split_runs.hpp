#pragma once

#include "support/cases.hpp"

namespace tecido::testing {

/// A curved sheet of cells of two kinds with turning fibres, traces of a state, an ECG and frames.
extern const Overrides curved_sheet;
/// A sheet in a bath, large enough for a multigrid of which two levels are shared.
extern const Overrides bathed_sheet;
/// Two species, of which one climbs the other's gradient and one is held in a region.
extern const std::string climbing_case;

/// Runs a case of cardiac tissue or of species into a folder of the workspace, which is replaced.
Summary run_into(const Workspace& space, const std::string& folder, const Overrides& overrides,
                 RunOptions options = {}, const std::string& text = cable_case);

std::filesystem::path folder_of(const Workspace& space, const std::string& folder);

/// The bytes of the files that must not depend on how a run is split or resumed, by their names.
std::map<std::string, std::size_t> digest_results(const std::filesystem::path& folder);

}  // namespace tecido::testing
