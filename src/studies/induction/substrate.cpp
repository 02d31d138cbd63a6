#include "studies/induction/substrate.hpp"

#include "case/anatomy/geometry.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"
#include "physics/cardiac/observers/cardiac_observers.hpp"

namespace tecido {

namespace {

TissueGraph graph_of_cells(const PreparedTissue& prepared, const VoltageRecord::Scale& scale) {
    std::vector<float> voltages_mV(prepared.geometry().numbering().owned);
    for (Slot slot = 0; slot < std::ssize(voltages_mV) && prepared.has_bath; ++slot) {
        const std::vector<Slot> solved = prepared.solved_slots(slot);
        if (solved.empty() || prepared.plan().is_bath(solved[0])) voltages_mV[slot] = NAN;
    }
    VoltageRecord record(prepared.geometry(), scale, 0);
    record.add(voltages_mV);
    return graph_of(prepared, record);
}

/// Those of some cells that are joined to the most others, so that none is on an island in a scar.
std::vector<Slot> largest_piece(const TissueGraph& graph, std::span<const Slot> cells) {
    std::vector<bool> is_seen(graph.neighbours.size());
    std::vector<Slot> largest;
    for (const Slot first : cells) {
        if (is_seen[first]) continue;
        is_seen[first] = true;
        std::vector<Slot> piece = {first};
        for (std::size_t next = 0; next < piece.size(); ++next) {
            for (const Slot other : graph.neighbours[piece[next]]) {
                if (!is_seen[other]) piece.push_back(other);
                is_seen[other] = true;
            }
        }
        if (piece.size() > largest.size()) largest = std::move(piece);
    }
    std::ranges::sort(largest);
    return largest;
}

}  // namespace

Substrate::Substrate(CaseFile paced, const InductionSettings& settings, Device& device)
    : protocol(settings),
      prepared(std::make_shared<PreparedTissue>(read_tissue_case(std::move(paced)), Part{device})),
      scale(choose_record_scale({}, prepared->plan().cells, prepared->plan().step_ms)),
      graph(graph_of_cells(*prepared, scale)) {
    for (Slot slot = 0; slot < graph.neighbours.size(); ++slot) {
        if (!graph.neighbours[slot].empty()) cells.push_back(slot);
    }
    if (cells.empty()) throw InputError(protocol.place, "no two cells are joined. Give a larger tissue.");
}

Slot Substrate::node_near(const Point& point_mm) const {
    return std::ranges::min(
        cells, {}, [&](Slot slot) { return length_of(difference(geometry().position_mm(slot), point_mm)); });
}

std::vector<Probe> Substrate::find_sites() const {
    constexpr int segments = 17;
    const Anatomy& anatomy = prepared->settings().anatomy;
    std::vector<Probe> sites;
    for (const auto& [name, position] : protocol.sites) {
        const Point point_mm =
            sites.emplace_back(Probe{name, read_position(position, anatomy), position.place}).position_mm;
        const auto [low, high] = geometry().bounds_mm();
        const double gap_mm = length_of(difference(geometry().position_mm(node_near(point_mm)), point_mm));
        const double reach_mm = std::max(protocol.radius_mm, 2 * geometry().spacing_mm());
        if (gap_mm > std::max(reach_mm, 0.05 * length_of(difference(high, low))))
            throw InputError(
                position.place,
                "{} is {:.3g} mm from the nearest cell, in a box from {} to {}. Move it into the tissue.",
                format_point(point_mm), gap_mm, format_point(low), format_point(high));
        if (gap_mm > reach_mm)
            warn(position.place, "it is paced at the nearest cell, {:.3g} mm away.", gap_mm);
    }
    if (!sites.empty()) return sites;
    // Each is the endocardial node that is nearest to the middle of those of its segment.
    anatomy.ventricles->need_septum();
    std::array<std::vector<Point>, segments + 1> linings;
    for (const Slot slot : largest_piece(graph, cells)) {
        const Site site = geometry().site(slot);
        if (anatomy.ventricles->coordinate_at(&Ventricles::wall_transmural, site) < 0.2 &&
            anatomy.ventricles->coordinate_at(&Ventricles::transventricular, site, 0) < 0.5)
            linings.at(static_cast<std::size_t>(anatomy.ventricles->coordinate_at(&Ventricles::aha, site, 0)))
                .push_back(site.position_mm);
    }
    for (int segment = 1; segment <= segments; ++segment) {
        const std::vector<Point>& own = linings.at(segment);
        if (own.empty()) {
            warn(fmt::format("the AHA segment {} has no living endocardium, so it is not paced.", segment));
            continue;
        }
        Point middle_mm = {};
        for (const Point& point_mm : own) add_times(middle_mm, 1 / static_cast<double>(own.size()), point_mm);
        sites.push_back(
            {fmt::format("aha_{}", segment), std::ranges::min(own, {}, [&](const Point& point_mm) {
                 return length_of(difference(point_mm, middle_mm));
             })});
    }
    return sites;
}

}  // namespace tecido
