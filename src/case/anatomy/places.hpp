#pragma once

#include "case/case_sections.hpp"

namespace tecido {

class PlaceFinder;

/// Gives expressions the places of `[data]`, and distances.
///
/// Definitions are read before the tissue is known, so what needs the tissue waits for one of two stages.
class Places : public std::enable_shared_from_this<Places> {
public:
    /// Each stage may use what the earlier ones give.
    enum class Stage {
        no_tissue,
        tissue,      ///< after the level set
        ventricles,  ///< after `[ventricles]`, whose surfaces may be places
    };

    /// The anatomy must outlive the reading of the case.
    explicit Places(const Anatomy& anatomy) : anatomy_(anatomy) {}

    /// `folder` is the case's own.
    void provide(const SpatialRoot& root, const std::filesystem::path& folder, FieldReader& fields);
    /// Works out all that has waited for a stage.
    void reach(Stage stage);

private:
    struct Given;

    void read_entry(const std::string& name, Setting& entry, const std::filesystem::path& folder,
                    std::optional<double> unit_mm, FieldReader& fields);
    Source measure(const DistanceRequest& request);
    /// A source that is made once a stage is reached, and refuses to be used before.
    Source once_at(Stage stage, const Place& place, std::function<Source()> make);
    PlaceFinder& finder(const Place& place);

    const Anatomy& anatomy_;
    Stage stage_ = Stage::no_tissue;
    std::vector<std::pair<Stage, std::function<void()>>> waiting_;
    std::map<std::string, std::shared_ptr<Given>> given_;
    std::shared_ptr<PlaceFinder> finder_;
};

}  // namespace tecido
