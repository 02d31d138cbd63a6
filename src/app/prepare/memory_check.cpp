#include "app/prepare/memory_check.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"
#include "base/text.hpp"

namespace tecido {

void require_memory(const Anatomy& anatomy, double nodes, double bytes, double free_bytes,
                    std::string_view where) {
    if (bytes <= free_bytes) return;
    const VoxelShape& shape = anatomy.shape;
    const std::string shortage = fmt::format("need about {} of memory, and the {} has {} free",
                                             format_bytes(bytes), where, format_bytes(free_bytes));
    if (anatomy.mesh)
        throw InputError(anatomy.size_place, "{} nodes {}. Use fewer.", format_count(nodes), shortage);
    throw InputError(
        anatomy.size_place,
        "{} nodes in a box of {} voxels {}. Use a spacing of {:.2g} mm or more, or a smaller geometry.",
        format_count(nodes), format_count(shape.box_voxels()), shortage,
        shape.spacing_mm * std::pow(1.25 * bytes / free_bytes, 1.0 / shape.dimension));
}

void require_memory_for_nodes(const Anatomy& anatomy, double device_bytes, double host_bytes,
                              const Device& device) {
    const double nodes = anatomy.mesh ? anatomy.mesh->mesh().nodes() : anatomy.shape.estimate_nodes();
    const double on_host = nodes * (host_bytes + (device.is_gpu() ? 0 : device_bytes / device.pool_size)) +
                           (anatomy.shape.level_set ? anatomy.shape.box_voxels() / 8 : 0);
    if (device.is_gpu())
        require_memory(anatomy, nodes, nodes * device_bytes, device.free_bytes() * device.pool_size, "GPU");
    require_memory(anatomy, nodes, on_host, available_host_bytes(), "machine");
}

void require_memory_roughly(const Case& source, const Model& model, const Device& device,
                            bool is_planned_in_parts) {
    const auto scalar = static_cast<double>(scalar_bytes(source.method.compiler.precision));
    const auto varies = [](const Layer& layer) {
        return std::ranges::any_of(layer.tissue, [](const auto& entry) {
            return !std::ranges::all_of(entry.second, &Field::is_uniform);
        });
    };
    const bool has_tensors = varies(source.whole) || std::ranges::any_of(source.regions, varies);
    const bool one_model = std::ranges::none_of(
        source.regions, [](const Layer& layer) { return layer.model.source.has_value(); });
    const double states =
        one_model ? static_cast<double>(std::ranges::count_if(model.variables, &Variable::is_state)) : 1;
    // Multigrid takes several times as much to make as to keep.
    const double elliptic = source.extracellular ? 150 : 0;
    const auto channels = static_cast<double>(source.ecg.channels.size());
    const double on_device = (states + 6 + channels) * scalar + sizeof(double) + elliptic;
    // Maps on their way to a file, zones, and tensors with their weights.
    const double on_host =
        20 + 4 * (channels + elliptic) +
        (has_tensors ? sizeof(Coefficients) + 8.0 * 2 * source.anatomy.shape.dimension : 0);
    require_memory_for_nodes(source.anatomy, on_device,
                             on_host / (is_planned_in_parts ? device.pool_size : 1), device);
}

std::string describe_memory(double bytes, std::int64_t nodes, Precision precision) {
    return fmt::format("memory   {}, {:.0f} bytes a node, in {} precision\n", format_bytes(bytes),
                       bytes / static_cast<double>(nodes),
                       precision == Precision::mixed ? "mixed" : "double");
}

}  // namespace tecido
