#include "physics/eikonal/prepared_eikonal.hpp"

#include "discretize/ventricles/ventricle_fields.hpp"
#include "physics/cardiac/beats/beat_observers.hpp"
#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "physics/eikonal/eikonal_observers.hpp"
#include "physics/eikonal/lead_scan.hpp"
#include "run/observers/observers.hpp"
#include "run/run_memory.hpp"

namespace tecido {

const Physics eikonal_physics = {
    .name = "eikonal",
    .read =
        [](CaseFile file) { return to_be_prepared_as<PreparedEikonal>(read_eikonal_case(std::move(file))); },
    .can_be_split = false};

void require_memory_for_waves(const EikonalCase& source, const Device& device) {
    // A node of a solid mesh is a corner of about 24 tetrahedra.
    const double medium = source.anatomy.mesh ? 600 : 36;
    const double channels = count(source.ecg.channels);
    require_memory_for_nodes(source.anatomy, WaveSolver::bytes_an_entry + medium + 20 + 8 * channels,
                             medium + 20 + 4 * channels, device);
}

PreparedEikonal::PreparedEikonal(EikonalCase source, const Part& part) try : case_(std::move(source)) {
    Device& device = part.device;
    case_.method.compiler = case_.method.options_for(device);
    require_memory_for_waves(case_, device);
    const Precision precision = case_.method.compiler.precision;
    domain = make_domain(case_, device.shape(precision));
    probe_slots = locate_probes(case_, geometry(), true);
    plan_ = std::make_unique<WavePlan>(case_, *domain, device);
    if (!case_.ecg.channels.empty()) plan_ecg();
    if (case_.scan) scanned_slots_ = choose_scanned_slots(*plan_);
    list_own_maps();

    members_ =
        WaveConductor::choose_members(*plan_, device, std::max(case_.batch.size(), scanned_slots_.size()));
    const double slots = geometry().numbering().owned;
    device_bytes_ = plan_->medium->device_bytes() +
                    sizeof(kernel::Metric) * count(plan_->tables) * count(plan_->tables[0]) +
                    slots * ((WaveSolver::bytes_an_entry + 4) * members_ + 16 +
                             static_cast<double>(scalar_bytes(precision)) * (2 + count(ecg_weights_)));
    MemoryNeed need{.device_bytes = device_bytes_, .node_bytes = 24 * slots};
    add_output(case_, maps, slots, need, 48 * slots);
    if (case_.has_voltage()) {
        const double columns = count(case_.probes) + count(case_.ecg.leads) + count(case_.ecg.channels);
        add_traces(case_.end_ms / case_.output.trace_every_ms, columns, std::min(columns, 24.0), need);
    }
    require_memory(need, &case_.anatomy, static_cast<double>(geometry().nodes()), device);
} catch (const std::bad_alloc&) {
    refuse_exhaustion();
}

void PreparedEikonal::plan_ecg() {
    Zoning zoning(case_);
    const Domain::Mapper map_of = zoning.mapper(LayerStack::Space::inside);
    const MaterialMap map = map_of(geometry());
    const Scope scope = Scope::whole(geometry());
    const std::unique_ptr<Discretisation> tissue = domain->discretise(map, map_of, scope);
    ecg_weights_ =
        weigh_channels(case_.ecg, case_.ecg.channels, geometry(), *tissue, tissue->assemble(), scope.own);
}

void PreparedEikonal::list_own_maps() {
    maps = list_maps(case_, {});
    if (!case_.has_voltage())
        std::erase_if(maps, [](const MapStyle& map) { return map.name == voltage_map; });
    for (const WaveSet& set : case_.output.maps ? std::span(case_.batch) : std::span<WaveSet>())
        maps.push_back({.name = set.map_name()});
    if (case_.scan) std::ranges::move(list_scan_maps(case_), std::back_inserter(maps));
}

std::string PreparedEikonal::describe() const {
    return domain->describe() + (case_.anatomy.ventricles ? case_.anatomy.ventricles->description() : "") +
           plan_->describe() + describe_tuning(plan_->tuned) +
           describe_memory(device_bytes_, geometry().nodes(), case_.method.compiler.precision);
}

std::string PreparedEikonal::kernel_source(const Device& device) const {
    return device.complete_source(WaveKernels(case_.anatomy.mesh != nullptr).source(),
                                  case_.method.compiler.precision);
}

std::unique_ptr<Simulation> PreparedEikonal::simulate(Run& run) const {
    return std::make_unique<EikonalSimulation>(*this, run);
}

Observers PreparedEikonal::observers() const {
    Observers all;
    if (case_.has_voltage())
        all = write_traces(*this, case_, [&](std::vector<std::string> columns) {
            return take_eikonal_traces(*this, std::move(columns));
        });
    all.push_back(write_geometry_files(case_));
    if (!case_.probes.empty()) all.push_back(write_eikonal_beats(*this));
    if (!case_.batch.empty()) all.push_back(write_batch_table(*this));
    if (case_.scan) all.push_back(scan_leads(*this, scanned_slots_));
    if (!case_.trees.empty())
        all.push_back(write_trees(case_, plan_->trees, [this](Run& run) {
            return run.simulation_as<EikonalSimulation>().beats().mapped_trees(*plan_);
        }));
    all.insert(all.end(),
               {map_beats(*this, case_, plan_->zones.value()), write_maps(*this),
                write_bullseyes(*this, case_), write_report(*this, {.probes = names_of(case_.probes)})});
    return all;
}

}  // namespace tecido
