#include "physics/eikonal/eikonal_case.hpp"

#include "base/log.hpp"
#include "case/anatomy/geometry.hpp"

namespace tecido {

namespace {

WaveSet read_wave_set(const std::string& name, Setting& table, const EikonalCase& source) {
    if (table.kind != Setting::Kind::table)
        throw InputError(table.place,
                         "each set needs a name. Put its keys under a heading such as [batch.apex].");
    TECIDO_KEYS(table, sites, starts, velocity);
    WaveSet set{name};
    if (sites) {
        // One position needs no list around it.
        const bool is_one = !sites->items.empty() && sites->items[0].kind != Setting::Kind::list;
        for (const Setting& site :
             is_one ? std::span<const Setting>(&*sites, 1) : as_list(*sites, 0, 100'000))
            set.sites.push_back({read_position(site, source.anatomy), 0, site.place});
    }
    if (!sites) starts.refuse_if_given("it has the times of the sites, and there are none. Add sites.");
    for (std::size_t at = 0; starts && at < set.sites.size(); ++at) {
        const std::span<const Setting> all =
            as_list(*starts, starts->items.empty() ? 1 : set.sites.size(), set.sites.size());
        set.sites[at].start_ms = as_non_negative(all[all.size() == 1 ? 0 : at], "ms");
    }
    if (!velocity) return set;
    const auto own = source.whole.tissue.find("velocity");
    if (own == source.whole.tissue.end())
        throw InputError(
            velocity->place,
            "it takes the place of tissue.velocity. Give the tissue that, and not a conductivity.");
    for (const Field& value : read_velocities(*velocity)) set.velocities_m_per_s.push_back(value.at(Point{}));
    if (set.velocities_m_per_s.size() != own->second.size())
        throw InputError(velocity->place, "tissue.velocity has {} values. Give as many here.",
                         own->second.size());
    return set;
}

LeadScan read_scan(Setting& table, const EikonalCase& source) {
    TECIDO_KEYS(table, where, spacing, delays);
    where.required(R"("transmural > 0.9")");
    LeadScan scan{source.scanned.value(), as_positive(spacing.get("8 mm"), "mm")};
    for (const Setting& delay : as_list(delays.get_list({"0 ms"}), 1, 50)) {
        if (std::abs(scan.delays_ms.emplace_back(as_quantity(delay, "ms"))) > 1000)
            throw InputError(delay.place, "it is over a second. Check its unit.");
    }
    return scan;
}

void require_cells_where_needed(const CardiacRoot& root, const EikonalCase& source) {
    const auto refuse = [](const Place& place) {
        throw InputError(
            place,
            "this needs the tissue's cells. Add [model], with a source such as \"tentusscher2006-epi\".");
    };
    if (!source.has_voltage() && (!source.ecg.channels.empty() || source.output.frame_every_ms))
        throw InputError(source.ecg.channels.empty() ? Key(*root.output, "every")->place : root.ecg->place,
                         "this needs V, which an eikonal case has only with a model and an end. Add {}.",
                         source.has_cells() ? "time.end"
                         : source.has_end   ? "model.source"
                                            : "model.source and time.end");
    if (source.has_cells()) return;
    if (root.prepace) refuse(root.prepace->place);
    for (auto& [name, region] : root.region.members()) {
        if (const Key model(region, "model"); model) refuse(model->place);
    }
    const auto check = [&](const Layer& layer) {
        if (layer.tissue.contains("apd")) refuse(layer.tissue.at("apd")[0].place());
        if (layer.tissue.contains("conductivity") && !layer.tissue.contains("velocity"))
            throw InputError(layer.tissue.at("conductivity")[0].place(),
                             "a conductivity gives a velocity only with the tissue's cells. Add [model], or "
                             "give velocity in its place.");
    };
    check(source.whole);
    std::ranges::for_each(source.regions, check);
}

void leave_out(const Key& key, std::string_view reason) {
    if (key && (key->kind != Setting::Kind::list || !key->items.empty()))
        warn(key->place, "it is not used, since {}", reason);
}

}  // namespace

EikonalCase read_eikonal_case(CaseFile file) {
    EikonalCase source{read_tissue_case(std::move(file))};
    const CardiacRoot root(source.settings);
    leave_out(root.reentry, "eikonal waves cannot show re-entry. Use physics = \"monodomain\" for that.");
    leave_out(root.restitution,
              "eikonal waves do not slow down with the rate. Use physics = \"monodomain\" for that.");
    if (root.prepace) leave_out({*root.prepace, "activation"}, "eikonal waves start in tissue at rest.");
    source.reentry.reset();
    source.restitution.reset();
    if (source.prepacing) source.prepacing->activation_ms.reset();
    if (!root.is_eikonal) return source;

    for (const char* key : {"record", "checkpoint_every"})
        leave_out({*root.output, key},
                  "an eikonal case has no states. Use physics = \"reaction-eikonal\" for that.");
    source.output.recorded.clear();
    source.output.checkpoint_every_ms.reset();
    source.beats.variables.clear();
    require_cells_where_needed(root, source);
    if (root.batch && source.beats.from_ms > 0)
        warn(root.batch->place, "each set is the first beat, whatever output.measure_from is.");
    if (root.scan) source.scan = read_scan(*root.scan, source);
    for (auto& [name, table] : root.batch.members())
        source.batch.push_back(read_wave_set(name, table, source));
    return source;
}

}  // namespace tecido
