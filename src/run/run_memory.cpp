#include "run/run_memory.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"

// The figures are upper bounds on the arrays that the observers hold.

namespace tecido {

namespace {

/// How many fields of each sort a run writes.
struct Output {
    double slots = 0;
    double maps = 0;          ///< that are gathered at the end
    double frame_fields = 0;  ///< in each frame
    bool has_files = false;   ///< of fields
    double pictures = 0;      ///< of maps
    bool has_report = false;
    double filmed_fields = 0;
};

Output count_output(const OutputSettings& settings, std::span<const MapStyle> maps, double slots) {
    using enum MapStyle::Kind;
    Output output{.slots = slots,
                  .maps = count(settings.extra_maps),
                  .has_files = settings.maps || settings.frame_every_ms,
                  .has_report = settings.report};
    for (const MapStyle& map : maps) {
        if (map.kind == observed || (map.kind != recorded && settings.has_final_maps())) ++output.maps;
        if (settings.frame_every_ms && (map.kind == state || map.kind == recorded)) ++output.frame_fields;
        if (settings.pictures && !map.picture.empty()) ++output.pictures;
        if (map.kind == state) ++output.filmed_fields;
    }
    return output;
}

/// Packed for the files of fields, with room for the largest array to grow.
double packed_bytes(const Mesh& mesh) {
    return 36 * count(mesh.points) + 6 * count(mesh.corners) + 8 * count(mesh.shapes);
}

/// To find its outer faces, and to place their corners.
double skin_bytes(const Mesh& mesh) { return 80 * count(mesh.points) + 40 * count(mesh.shapes); }

const Mesh* shown_mesh(const Anatomy& anatomy) {
    return anatomy.surface ? anatomy.surface.get() : anatomy.mesh ? &anatomy.mesh->mesh() : nullptr;
}

/// Whether the pictures show the surface of voxels.
bool has_skin(const SpatialCase& source) {
    using enum MapViews::Surface;
    const VoxelShape& shape = source.anatomy.shape;
    const MapViews::Surface wanted = source.output.views.surface;
    return shape.dimension == 3 && (wanted == always || (wanted == shapes && shape.level_set));
}

/// Of the nodes that one picture shows.
double panel_bytes(const Anatomy& anatomy, double slots) {
    if (anatomy.mesh || anatomy.cloud) return 4 * slots;
    const auto [x, y, z] = anatomy.shape.voxels;
    return 5 * (anatomy.shape.dimension < 3 ? x * y * z : x * y + x * z + y * z);
}

/// The larger of what is held between steps and what is held at the end.
double field_bytes(const Anatomy& anatomy, const Output& output, double analysis_bytes) {
    const bool is_listed = anatomy.mesh || anatomy.cloud;
    // One frame is gathered while two wait and one is written. Lists are put in order and packed whole.
    const double frames = 4 * output.frame_fields * (is_listed ? 7 : 4);
    constexpr double checkpoint = 22;
    const double at_once = std::min<double>(output.pictures, thread_count());
    const double maps = output.slots * (4 * output.maps * (is_listed && output.has_files ? 3 : 1) + 12);
    const Mesh* mesh = shown_mesh(anatomy);
    const double geometry = mesh == nullptr
                                ? (anatomy.cloud ? 200 * output.slots : 0)
                                : (output.has_files ? packed_bytes(*mesh) : 0) +
                                      (output.pictures > 0 || output.has_report ? skin_bytes(*mesh) : 0);
    // Parts pass their fields through the leader's mailbox.
    const double passing = memory_outlook().parts > 1 ? 8 * output.slots : 0;
    return geometry + passing +
           std::max(output.slots * (frames + checkpoint),
                    maps + std::max(analysis_bytes, at_once * panel_bytes(anatomy, output.slots)));
}

}  // namespace

void add_output(const SpatialCase& source, std::span<const MapStyle> maps, double slots, MemoryNeed& need,
                double analysis_bytes) {
    const Anatomy& anatomy = source.anatomy;
    const Output output = count_output(source.output, maps, slots);
    need.writing_threads = std::max(
        need.writing_threads, source.output.frame_every_ms ? std::max(1, default_thread_count() / 4) : 1);
    need.node_bytes += field_bytes(anatomy, output, analysis_bytes);
    need.others.push_back({1e6 * thread_count(), "the threads' buffers", "Use fewer --threads"});
    double drawing = 0;
    if (output.pictures > 0) {
        constexpr double canvas = 16e6;
        const double views = anatomy.mesh       ? 90e6
                             : anatomy.cloud    ? 30e6
                             : has_skin(source) ? 90e6 + 3e3 * std::pow(slots, 2.0 / 3)
                                                : 0;
        drawing = std::min<double>(output.pictures + 1, thread_count()) * (canvas + views / 6);
        need.others.push_back({views + drawing, "pictures", "Set output.pictures = false"});
    }
    if (!output.has_report) return;
    constexpr double frames = 101;
    const double shown =
        std::min({output.slots, 1e5, std::max(1e3, 2e7 / (frames * std::max(output.filmed_fields, 1.0)))});
    need.device_bytes += shown * frames * output.filmed_fields *
                         static_cast<double>(scalar_bytes(source.method.compiler.precision));
    // One field's frames are read and packed at a time, once the pictures are drawn.
    const double packing = output.filmed_fields > 0 ? 5.5 * frames + 50 : 250;
    need.others.push_back({8e6 + std::max(0.0, shown * packing - drawing) + 12 * shown * output.maps,
                           "the report", "Set output.report = false"});
}

void add_traces(double rows, double columns, double curves, MemoryNeed& need) {
    const double plotted = std::exp2(std::ceil(std::log2(std::min(rows + 1, 2e5))));
    need.others.push_back({16 * (curves + 1) * plotted + std::min(48e6, 2 * rows * (48 + 8 * columns)),
                           "traces", "Give a longer output.trace_every"});
}

double assembly_bytes(const Anatomy& anatomy) {
    if (!anatomy.mesh) return 0;
    const Mesh& mesh = anatomy.mesh->mesh();
    return 100 + (100 * count(mesh.shapes) + 20 * count(mesh.corners)) / mesh.nodes();
}

double resuming_bytes(double checkpoint_bytes, double slots) {
    return memory_outlook().parts * checkpoint_bytes + 24 * slots;
}

}  // namespace tecido
