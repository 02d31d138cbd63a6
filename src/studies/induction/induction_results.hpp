#pragma once

#include "render/report/report_page.hpp"
#include "studies/induction/stimulation.hpp"

namespace tecido {

/// One test of all sites.
struct InductionRound {
    struct Found {
        ReentryCircuit circuit;
        std::size_t site;  ///< the first that gave it
        std::vector<Point> lesions_mm;
    };

    std::vector<SiteOutcome> outcomes;                   ///< by site
    std::vector<std::optional<std::size_t>> circuit_of;  ///< likewise
    std::vector<Found> circuits;
};

/// The folder of an induction, which takes each round as it ends.
class InductionResults {
public:
    static ResultNames names(const InductionSettings& protocol, std::size_t sites);

    /// The folder must outlive it.
    InductionResults(OutputFolder& folder, std::vector<Probe> sites)
        : folder_(folder), sites_(std::move(sites)) {}

    /// `file` is the case as that round had it. Gives lines for the terminal.
    std::string add(const InductionRound& round, const Substrate& substrate, const CaseFile& file);
    /// With the lesions that were made. The summary comes last.
    std::string finish(const CaseFile& ablated, std::span<const Point> lesions_mm, double total_s);

private:
    struct Row {
        std::vector<std::string> labels;
        std::vector<double> numbers;
    };

    void add_sites(const InductionRound& round);
    void write_circuit(const InductionRound& round, const InductionRound::Found& found,
                       const Substrate& substrate, const CaseFile& file);
    void write_maps(const InductionRound& round, const Substrate& substrate);
    void write_table(const std::string& name, const std::vector<std::string>& header,
                     std::span<const Row> rows);

    OutputFolder& folder_;
    std::vector<Probe> sites_;
    int rounds_ = 0;
    std::vector<Row> retests_;
    std::vector<Row> circuits_;
    nlohmann::ordered_json summary_;
    std::optional<PackedScene> scene_;
    bool has_report_ = true;
};

}  // namespace tecido
