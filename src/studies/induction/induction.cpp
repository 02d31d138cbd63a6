#include "studies/induction/induction.hpp"

#include "base/text.hpp"
#include "discretize/ventricles/solved_wall.hpp"
#include "geometry/vectors.hpp"
#include "studies/absolute_paths.hpp"
#include "studies/induction/induction_results.hpp"
#include "studies/induction/lesion.hpp"

namespace tecido {

namespace {

void add_lesions(std::span<const Point> centres_mm, double radius_mm, Setting& root) {
    constexpr std::size_t most_in_a_region = 100;
    std::map<std::string, Setting>& regions = root.members["region"].members;
    int number = 1;
    for (std::size_t first = 0; first < centres_mm.size(); first += most_in_a_region) {
        std::vector<std::string> balls;
        for (const Point& centre_mm :
             centres_mm.subspan(first, std::min(most_in_a_region, centres_mm.size() - first)))
            balls.push_back(electrode_formula(centre_mm, radius_mm));
        while (regions.contains(fmt::format("ablation_{}", number))) ++number;
        regions[fmt::format("ablation_{}", number)] = {
            .members = {{"where", Setting::of(join(balls, " or "))}, {"scar", Setting::of_flag(true)}}};
    }
}

std::string describe_outcome(const Probe& site, const SiteOutcome& found) {
    std::string text = fmt::format("site     {}: {}", site.name, found.outcome);
    for (int number = 2; const double interval_ms : found.intervals_ms)
        text += fmt::format(", S{} {:g} ms", number++, interval_ms);
    if (found.cycle_length_ms > 0)
        text += fmt::format(", at a cycle length of {:.0f} ms", found.cycle_length_ms);
    return text + fmt::format("; {} trials\n", found.trials);
}

std::string describe_protocol(const InductionSettings& protocol, std::size_t sites) {
    return fmt::format("pacing   {} site{}, with {} beats at {:g} ms and up to {} extrastimul{}\n", sites,
                       sites == 1 ? "" : "s", protocol.beats, protocol.cycle_length_ms, protocol.extrastimuli,
                       protocol.extrastimuli == 1 ? "us" : "i");
}

class Inducer {
public:
    Inducer(CaseFile file, const StudyOptions& options)
        : options_(options), file_(std::move(file)), protocol_(file_) {}

    void run() {
        std::optional<OutputFolder> folder;
        if (options_.team.is_leader()) folder.emplace(options_.folder);
        std::optional<Substrate> substrate(std::in_place, case_to_pace(file_, protocol_), protocol_,
                                           options_.device);
        sites_ = substrate->find_sites();
        file_.inputs = substrate->prepared->settings().inputs;
        make_paths_absolute(file_.settings, file_.file.parent_path(), file_.inputs->files.value());
        CaseFile whole = file_;
        whole.settings.members["induction"] = file_.induction.value();
        StudyProgress progress(options_.folder, whole, options_.overwrite);
        std::optional<InductionResults> results;
        if (folder) {
            if (!options_.overwrite && !progress.is_resumed()) folder->refuse_results();
            progress.start(*folder, InductionResults::names(protocol_, sites_.size()), whole);
            results.emplace(*folder, sites_);
            options_.say(substrate->prepared->describe() + describe_protocol(protocol_, sites_.size()));
        }
        for (int ablations = 0;; ++ablations) {
            InductionRound round = test_sites(*substrate, progress, ablations);
            const std::size_t earlier = lesions_mm_.size();
            if (ablations < protocol_.ablations) plan_lesions(*substrate, round);
            if (results) options_.say(results->add(round, *substrate, file_));
            if (lesions_mm_.size() == earlier) break;
            add_lesions(std::span(lesions_mm_).subspan(earlier), protocol_.lesion_radius_mm, file_.settings);
            substrate.reset();
            substrate.emplace(case_to_pace(file_, protocol_), protocol_, options_.device);
        }
        if (results) options_.say(results->finish(file_, lesions_mm_, clock_.elapsed_s()));
    }

private:
    [[nodiscard]] int sites_at_once(const Substrate& substrate) const {
        // A protocol has the tissue and keeps up to three of its states.
        const double fitting =
            std::max(1.0, options_.device.free_bytes() / (5 * substrate.prepared->device_bytes() +
                                                          2e3 * static_cast<double>(substrate.cells.size())));
        const auto nodes = static_cast<double>(substrate.prepared->solved().geometry().nodes());
        if (!options_.device.is_gpu()) return static_cast<int>(std::min<double>(fitting, options_.threads));
        // One site's analysis then hides behind another's steps.
        const double on_each = std::min(fitting, nodes < 1e6 ? 4.0 : 2.0);
        return static_cast<int>(on_each) *
               (options_.team.size() > 1 ? 1 : static_cast<int>(gpu_identities().size()));
    }

    /// Collective.
    InductionRound test_sites(const Substrate& substrate, StudyProgress& progress, int ablations) const {
        std::vector<std::string> keys;
        keys.reserve(sites_.size());
        for (std::size_t site = 0; site < sites_.size(); ++site)
            keys.push_back(fmt::format("{} {} {}", ablations, lesions_mm_.size(), site));
        options_.share_work(progress, keys, sites_at_once(substrate), [&](std::size_t site, Device& device) {
            const SiteOutcome found = stimulate_site(substrate, sites_[site].position_mm, device);
            options_.say(describe_outcome(sites_[site], found));
            return nlohmann::json(found);
        });
        InductionRound round;
        for (const std::string& key : keys) {
            const SiteOutcome& found =
                round.outcomes.emplace_back(progress.find(key).value().get<SiteOutcome>());
            std::optional<std::size_t>& number = round.circuit_of.emplace_back();
            if (found.outcome == "no capture")
                warn(
                    fmt::format("pacing at the site {} does not capture. Move it into healthy tissue, or "
                                "give a longer induction.cycle_length.",
                                sites_[round.outcomes.size() - 1].name));
            else if (protocol_.extrastimuli > 0 && found.circuit.is_null() &&
                     found.shortest_captured_ms.empty())
                warn(
                    fmt::format("no extrastimulus captures at the site {}, so it has not been tested. Give a "
                                "longer induction.{}.",
                                sites_[round.outcomes.size() - 1].name,
                                protocol_.longest_ms ? "longest" : "cycle_length"));
            if (found.circuit.is_null()) continue;
            ReentryCircuit circuit = ReentryCircuit::from_json(found.circuit, substrate);
            number = std::ranges::find_if(round.circuits,
                                          [&](const auto& other) { return other.circuit.is_like(circuit); }) -
                     round.circuits.begin();
            if (number == round.circuits.size())
                round.circuits.push_back({std::move(circuit), round.outcomes.size() - 1});
        }
        return round;
    }

    /// A circuit that the lesions of another already cut gets none.
    void plan_lesions(const Substrate& substrate, InductionRound& round) {
        for (InductionRound::Found& found : round.circuits) {
            const auto is_on_isthmus = [&](const Point& centre_mm) {
                return std::ranges::any_of(std::span(found.circuit.path_mm).subspan(found.circuit.entrance),
                                           [&](const Point& point_mm) {
                                               return length_of(difference(point_mm, centre_mm)) <
                                                      protocol_.lesion_radius_mm;
                                           });
            };
            if (std::ranges::any_of(round.circuits, [&](const auto& other) {
                    return std::ranges::any_of(other.lesions_mm, is_on_isthmus);
                }))
                continue;
            found.lesions_mm = propose_lesions(substrate, found.circuit);
            lesions_mm_.insert(lesions_mm_.end(), found.lesions_mm.begin(), found.lesions_mm.end());
        }
    }

    const Stopwatch clock_;
    const StudyOptions& options_;
    const std::shared_ptr<void> kept_anatomy_ = keep_solved_walls();
    CaseFile file_;  ///< with the lesions so far
    const InductionSettings protocol_;
    std::vector<Probe> sites_;
    std::vector<Point> lesions_mm_;
};

}  // namespace

void run_induction(CaseFile file, const StudyOptions& options) { Inducer(std::move(file), options).run(); }

std::string check_induction(CaseFile file, Device& device) {
    const InductionSettings protocol(file);
    const Substrate substrate(case_to_pace(file, protocol), protocol, device);
    return substrate.prepared->describe() + describe_protocol(protocol, substrate.find_sites().size());
}

}  // namespace tecido
