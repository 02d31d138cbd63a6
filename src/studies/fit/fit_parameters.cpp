#include "base/quantile.hpp"
#include "base/text.hpp"
#include "formats/tables/csv_writer.hpp"
#include "geometry/vectors.hpp"
#include "studies/fit/fit_results.hpp"

namespace tecido {

namespace {

/// The data fix an index if they leave less than this share of its prior's standard deviation.
constexpr double fixed_below = 0.5;
/// And a site if the members have one so near.
constexpr double fixed_within_mm = 10;

void write_site_table(FitFiles& files, std::vector<std::string>& loose) {
    const std::vector<FitMember>& members = files.outcome.members;
    const bool are_endocardial = files.inputs.fit.sites.are_endocardial;
    CsvWriter table(files.folder.claim("sites.csv"),
                    {"site", "ventricle", "fixed_by_data", "x_mm", "y_mm", "z_mm", "start_ms", "spread_mm"},
                    true);
    int loose_sites = 0;
    for (std::size_t number = 0; const EarlySite& site : members[0].guess.sites) {
        std::vector<double> gaps_mm;
        for (const FitMember& other : std::span(members).subspan(1)) {
            double& gap_mm = gaps_mm.emplace_back(1000);
            for (const EarlySite& each : other.guess.sites)
                gap_mm = std::min(gap_mm, length_of(difference(each.position_mm, site.position_mm)));
        }
        const double spread_mm = std::max(quantile(gaps_mm, 0.5).value_or(0),
                                          10 * length_of(files.outcome.deviations.sites[number].position_mm));
        loose_sites += spread_mm < fixed_within_mm ? 0 : 1;
        const char* side = !are_endocardial ? "" : site.side == 0 ? "left" : "right";
        const double start_ms = std::max(0.0, site.start_ms) + members[0].guess.delay_ms();
        const auto [x, y, z] = site.position_mm;
        table.append_labelled({std::to_string(++number), side, spread_mm < fixed_within_mm ? "yes" : "no"},
                              std::array{x, y, z, start_ms, spread_mm});
        files.summary["sites"].push_back({{"position_mm", site.position_mm},
                                          {"start_ms", start_ms},
                                          {"ventricle", side},
                                          {"spread_mm", spread_mm}});
    }
    table.flush();
    if (loose_sites > 0)
        loose.push_back(fmt::format("{} of {} sites", loose_sites, members[0].guess.sites.size()));
}

}  // namespace

void write_parameters(FitFiles& files) {
    const FitSettings& fit = files.inputs.fit;
    const std::vector<FitMember>& members = files.outcome.members;
    std::vector<std::string> loose;
    if (fit.sites.count > 0) write_site_table(files, loose);
    CsvWriter table(files.folder.claim("parameters.csv"),
                    {"parameter", "unit", "fixed_by_data", "value", "lowest_in_ensemble",
                     "highest_in_ensemble", "share_of_prior_left"},
                    true);
    // Without bounds, the index is the value. Says whether the data fix it.
    const auto add = [&](const std::string& name, const Bounds* bounds, const auto& index_of) {
        Eigen::ArrayXd indices(members.size());
        for (int at = 0; const FitMember& member : members) indices[at++] = index_of(member.guess);
        const double among_members = std::sqrt((indices - indices.mean()).square().sum() /
                                               std::max(1.0, static_cast<double>(members.size()) - 1));
        const double left = std::max(among_members, index_of(files.outcome.deviations));
        const auto value_of = [&](double index) { return bounds == nullptr ? index : bounds->at(index); };
        table.append_labelled(
            {name, bounds == nullptr ? "" : bounds->unit, left < fixed_below ? "yes" : "no"},
            std::array{value_of(indices[0]), value_of(indices.minCoeff()), value_of(indices.maxCoeff()),
                       left});
        if (bounds != nullptr) {
            files.summary["parameters"][name] = {{"value", value_of(indices[0])},
                                                 {"unit", bounds->unit},
                                                 {"fixed_by_data", left < fixed_below}};
            files.lines +=
                fmt::format("value    {} is {:.3g} {}\n", name, value_of(indices[0]), bounds->unit);
            if (left >= fixed_below) loose.push_back(name);
        }
        return left < fixed_below;
    };
    if (fit.sites.are_endocardial && !members[0].guess.sites.empty())
        add("fit.sites.velocity", &fit.sites.spread, [](const Guess& guess) { return guess.spread_index; });
    for (std::size_t number = 0; number < fit.keys.size(); ++number) {
        const FittedKey& key = fit.keys[number];
        int loose_terms = 0;
        for (std::size_t at = 0; at < key.size(); ++at) {
            const auto index_of = [&](const Guess& guess) { return guess.indices[number][at]; };
            if (key.terms.empty())
                add(key.is_list ? fmt::format("{}[{}]", key.key(), at + 1) : key.key(), &key.bounds[at],
                    index_of);
            else
                loose_terms += add(key.key() + ": " + key.terms[at], nullptr, index_of) ? 0 : 1;
        }
        if (loose_terms > 0)
            loose.push_back(fmt::format("{} of {} terms of {}", loose_terms, key.size(), key.key()));
    }
    table.flush();
    files.summary["not_fixed_by_data"] = loose;
    if (!loose.empty()) files.lines += fmt::format("loose    the data do not fix {}\n", join(loose));
}

}  // namespace tecido
