#include "physics/cardiac/tissue/ecg.hpp"

#include <numbers>

#include "base/text.hpp"
#include "discretize/weighed_fields.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

namespace {

/// Up to so many electrodes, weights are the quicker, and round less.
constexpr std::size_t most_weighed_electrodes = 16;

std::size_t count_shared(const EcgSettings& settings) {
    const std::size_t electrodes = std::ranges::count_if(
        settings.channels, [](const EcgChannel& channel) { return !channel.lead_field_kohm; });
    return electrodes > most_weighed_electrodes ? electrodes : 0;
}

/// The mean of 1 / r over a ball of 0.63 sides is that over a node's cube, so no smaller one can be resolved.
double resolved_radius_mm(const EcgSettings& settings, const Geometry& geometry) {
    return std::max(settings.radius_mm, 0.63 * geometry.spacing_mm());
}

double kohm_mm_of(const EcgSettings& settings) {
    return 1 / (4 * std::numbers::pi * settings.conductivity_S_per_m);
}

/// An electrode reads the mean potential over a ball, as in kernel::ElectrodePotentials.
SiteValues lead_field_kohm(const EcgChannel& channel, const EcgSettings& settings, const Geometry& geometry) {
    if (channel.lead_field_kohm)
        return [&field = *channel.lead_field_kohm](std::span<const Site> sites) {
            return field.finite_at(sites);
        };
    const double radius_mm = resolved_radius_mm(settings, geometry);
    return [&channel, radius_mm, kohm_mm = kohm_mm_of(settings)](std::span<const Site> sites) {
        std::vector<double> values(sites.size());
        std::ranges::transform(sites, values.begin(), [&](const Site& site) {
            const Vector offset_mm = difference(site.position_mm, channel.position_mm);
            const double distance_mm = std::sqrt(dot(offset_mm, offset_mm));
            return distance_mm < radius_mm
                       ? kohm_mm / radius_mm * (3 - std::pow(distance_mm / radius_mm, 2)) / 2
                       : kohm_mm / distance_mm;
        });
        return values;
    };
}

EcgPlan::Shared share_nodes(const EcgSettings& settings, const Geometry& geometry,
                            const Discretisation& tissue, IndexRange slots) {
    EcgPlan::Shared shared{.masses_uF = masses_of(tissue, geometry, slots),
                           .radius_mm = resolved_radius_mm(settings, geometry),
                           .kohm_mm = kohm_mm_of(settings)};
    Point middle_mm = {};
    for (const Point& corner_mm : geometry.bounds_mm()) add_times(middle_mm, 0.5, corner_mm);
    for (const EcgChannel& channel : std::span(settings.channels).first(count_shared(settings)))
        shared.electrodes_mm.push_back(difference(channel.position_mm, middle_mm));
    shared.positions_mm.fill(Slab<double>(slots));
    SitesWithin(geometry, slots).for_each_batch([&](const SiteBatch& batch) {
        for (std::size_t at = 0; at < batch.slots.size(); ++at) {
            for (int axis = 0; axis < 3; ++axis)
                shared.positions_mm[axis][batch.slots[at]] =
                    batch.sites[at].position_mm[axis] - middle_mm[axis];
        }
    });
    return shared;
}

}  // namespace

bool EcgChannel::gives_electrogram() const {
    return !lead_field_kohm && !is_in_list(name, "RA LA LL RL V1 V2 V3 V4 V5 V6");
}

double EcgSettings::monodomain_arrays() const {
    const std::size_t shared = count_shared(*this);
    return static_cast<double>(channels.size() - shared) + (shared > 0 ? EcgPlan::Shared::arrays : 0);
}

std::vector<EcgLead> standard_leads(const std::vector<EcgChannel>& channels) {
    std::vector<int> index;
    for (const char* name : {"RA", "LA", "LL", "V1", "V2", "V3", "V4", "V5", "V6"}) {
        const auto found = std::ranges::find(channels, name, &EcgChannel::name);
        if (found == channels.end()) return {};
        index.push_back(static_cast<int>(found - channels.begin()));
    }
    const auto of_limbs = [&](std::string name, double right, double left, double leg) {
        return EcgLead{std::move(name), {{index[0], right}, {index[1], left}, {index[2], leg}}};
    };
    std::vector<EcgLead> leads = {of_limbs("I", -1, 1, 0),        of_limbs("II", -1, 0, 1),
                                  of_limbs("III", 0, -1, 1),      of_limbs("aVR", 1, -0.5, -0.5),
                                  of_limbs("aVL", -0.5, 1, -0.5), of_limbs("aVF", -0.5, -0.5, 1)};
    for (int chest = 1; chest <= 6; ++chest) {
        // Against Wilson's central terminal.
        leads.push_back(of_limbs(fmt::format("V{}", chest), -1.0 / 3, -1.0 / 3, -1.0 / 3));
        leads.back().terms.emplace_back(index[2 + chest], 1);
    }
    return leads;
}

EcgPlan weigh_voltages(const EcgSettings& settings, const Geometry& geometry, const Discretisation& tissue,
                       const DiffusionOperator& rates, IndexRange slots) {
    EcgPlan plan;
    if (count_shared(settings) > 0) plan.shared = share_nodes(settings, geometry, tissue, slots);
    plan.weights = weigh_channels(settings, std::span(settings.channels).subspan(count_shared(settings)),
                                  geometry, tissue, rates, slots);
    return plan;
}

std::vector<Slab<float>> weigh_channels(const EcgSettings& settings, std::span<const EcgChannel> channels,
                                        const Geometry& geometry, const Discretisation& tissue,
                                        const DiffusionOperator& rates, IndexRange slots) {
    std::vector<SiteValues> fields;
    for (const EcgChannel& channel : channels) fields.push_back(lead_field_kohm(channel, settings, geometry));
    // The operator is symmetric, so applying it to a lead field once spares applying it to V at every sample.
    return apply_conductances(fields, geometry, tissue, rates, slots);
}

EcgPlan find_electrode_nodes(const EcgSettings& settings, const Geometry& geometry) {
    EcgPlan plan;
    for (const EcgChannel& channel : settings.channels) {
        const std::optional<Slot> slot = geometry.nearest(channel.position_mm);
        if (!slot) {
            throw InputError(channel.place,
                             "{} at {} is far outside the tissue and the bath, or lies in scar that "
                             "insulates. A bidomain has no potential there. Move the electrode.",
                             channel.name, format_point(channel.position_mm));
        }
        plan.nodes.push_back(*slot);
    }
    return plan;
}

}  // namespace tecido
