#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "case/domain/domain.hpp"
#include "discretize/element_front.hpp"
#include "discretize/material_sample.hpp"
#include "discretize/mesh_discretisation.hpp"
#include "formats/carp/carp_writer.hpp"
#include "formats/vtk/vtk_writer.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "render/pictures/mesh_views.hpp"
#include "render/report/scene.hpp"

#include <limits>
#include <mutex>

namespace tecido {

namespace {

class MeshOutput final : public FieldOutput {
public:
    MeshOutput(const Anatomy& anatomy, const MeshNodes& nodes, VtkFormat format, MapViews wanted)
        : shown_(anatomy.surface ? *anatomy.surface : anatomy.mesh->mesh()),
          nodes_(nodes),
          format_(format),
          wanted_(std::move(wanted)) {}

    [[nodiscard]] std::string extension() const override {
        return vtk_extension(format_, nodes_.nodes(), ".vtu");
    }

    void write(const std::filesystem::path& path, std::span<const SlotField> fields,
               int threads) const override {
        std::vector<std::vector<float>> values(fields.size());
        std::vector<NodeField> by_node(fields.size());
        for (std::size_t at = 0; at < fields.size(); ++at)
            by_node[at] = {fields[at].name, values[at] = in_user_order(fields[at].values)};
        files_.write(path, by_node, threads);
    }

    [[nodiscard]] std::vector<MapPanel> panels(std::span<const float> values) const override {
        std::call_once(drawing_, [&] {
            std::vector<bool> with_scar(shown_.elements(), true);
            for (int element = 0; element < shown_.elements() && &shown_ == &nodes_.tissue().mesh();
                 ++element)
                with_scar[element] = nodes_.tissue().roles()[element] == Role::tissue;
            views_ = std::make_unique<MeshViews>(shown_, with_scar, wanted_);
        });
        std::vector<float> by_node = in_user_order(values);
        for (int node = 0; node < shown_.nodes(); ++node) {
            if (nodes_.slots_of_nodes()[node] < 0) by_node[node] = scar_value;
        }
        return views_->panels(by_node);
    }

    [[nodiscard]] Scene scene(int most_nodes, std::span<const std::uint8_t> is_bath) const override {
        return mesh_scene(shown_, find_drawn(), nodes_.slots_of_nodes(), is_bath, most_nodes);
    }

    [[nodiscard]] std::vector<float> in_user_order(std::span<const float> values) const override {
        std::vector<float> ordered(shown_.nodes());
        std::ranges::transform(nodes_.slots_of_nodes(), ordered.begin(), [&](Slot slot) {
            return slot < 0 ? std::numeric_limits<float>::quiet_NaN() : values[slot];
        });
        return ordered;
    }

    [[nodiscard]] std::array<std::int64_t, 3> user_shape() const override { return {shown_.nodes(), 1, 1}; }

    void write_geometry(const std::filesystem::path& folder, const std::string& /*title*/, bool /*pictures*/,
                        bool for_carp) const override {
        if (for_carp) write_carp_mesh(folder / "result_mesh", shown_);
    }

private:
    [[nodiscard]] std::vector<bool> find_drawn() const {
        std::vector<bool> drawn(shown_.elements());
        if (&shown_ == &nodes_.tissue().mesh()) {
            for (const int element : nodes_.elements())
                drawn[element] = nodes_.tissue().roles()[element] == Role::tissue;
            return drawn;
        }
        for (int element = 0; element < shown_.elements(); ++element)
            drawn[element] = std::ranges::all_of(
                shown_.corners_of(element), [&](int node) { return nodes_.slots_of_nodes()[node] >= 0; });
        return drawn;
    }

    const Mesh& shown_;
    const MeshNodes& nodes_;
    VtkFormat format_;
    MapViews wanted_;
    VtkNodeFiles<Mesh> files_{shown_};
    // Made when first needed, which for a large mesh takes a second or two.
    mutable std::once_flag drawing_;
    mutable std::unique_ptr<MeshViews> views_;
};

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", format_count(static_cast<double>(count)), count == 1 ? one : many);
}

class MeshDomain final : public Domain {
public:
    MeshDomain(const Anatomy& anatomy, const std::optional<Field>& scar, int segment_width)
        : anatomy_(anatomy), tissue_(*anatomy.mesh), nodes_(tissue_, scar, segment_width) {
        if (tissue_.parent_nodes.empty()) report_flaws();
    }

    [[nodiscard]] double possible_factor(double least) const override {
        return std::exp2(std::max(0.0, std::ceil(std::log2(least))));
    }
    [[nodiscard]] Subdivision subdivide(int factor) const override { return subdivide_mesh(nodes_, factor); }

    [[nodiscard]] std::vector<Conduction> sample_conduction(const MaterialMap& /*of_nodes*/,
                                                            const Mapper& map_of) const override {
        const SiteList elements = nodes_.element_sites();
        const MaterialMap map = map_of(elements);
        const ElementMatrices matrices(nodes_, map);
        std::vector<Conduction> sample;
        for (const auto& [at, own] : sample_coefficients(elements, map, sampled_places)) {
            const int element = nodes_.elements()[at];
            if (tissue_.roles()[element] != Role::tissue) continue;
            ElementMatrix matrix;
            matrices.compute({&at, 1}, {&matrix, 1});
            const ElementFront front =
                front_of_element(tissue_.mesh(), element, own.conductivity_S_per_m, matrix);
            sample.push_back({at, matrix.slots[0],
                              principal_axes(own.conductivity_S_per_m, unit_axes)[0].conductivity_S_per_m,
                              front.corrected_rate_per_ms, front.residuals_ms});
        }
        return sample;
    }

    [[nodiscard]] const Geometry& geometry() const override { return nodes_; }
    [[nodiscard]] bool is_scarred() const override { return scarred() > 0; }
    [[nodiscard]] std::unique_ptr<FieldOutput> output_with(const MapViews& wanted) const override {
        return std::make_unique<MeshOutput>(anatomy_, nodes_, vtk_format(), wanted);
    }

    [[nodiscard]] std::unique_ptr<Discretisation> discretise(const MaterialMap& of_nodes,
                                                             const Mapper& map_of,
                                                             const Scope& /*scope*/) const override {
        return discretise_mesh(nodes_, of_nodes, map_of(nodes_.element_sites()));
    }

    [[nodiscard]] MaterialMap map_nodes(const Mapper& map_of, bool has_bath) const override {
        if (!has_bath) return map_of(nodes_);
        // A node on the tissue's surface has the cells of the tissue beside it, on whichever side a condition
        // puts it.
        const SiteList elements = nodes_.element_sites();
        const MaterialMap of_elements = map_of(elements);
        return map_of(SiteList(static_cast<int>(nodes_.nodes()), [&](Slot slot) {
            std::vector<int> around = nodes_.elements_at(slot);
            const auto baths = std::erase_if(around, [&](int at) {
                return of_elements.materials[of_elements.zones.zone_of(at)].is_absent;
            });
            return baths == 0 || around.empty() ? nodes_.site(slot) : elements.site(around[0]);
        }));
    }

    [[nodiscard]] std::string describe() const override {
        constexpr std::array names = {std::pair{"line", "lines"},
                                      std::pair{"triangle", "triangles"},
                                      std::pair{"quadrilateral", "quadrilaterals"},
                                      std::pair{"tetrahedron", "tetrahedra"},
                                      std::pair{"pyramid", "pyramids"},
                                      std::pair{"prism", "prisms"},
                                      std::pair{"hexahedron", "hexahedra"}};
        std::array<std::int64_t, names.size()> counts = {};
        for (const int element : nodes_.elements())
            ++counts[static_cast<int>(tissue_.mesh().shapes[element])];
        std::vector<std::string> parts;
        for (std::size_t shape = 0; shape < names.size(); ++shape) {
            if (counts[shape] > 0)
                parts.push_back(counted(counts[shape], names[shape].first, names[shape].second));
        }
        const Vector extent_mm = difference(nodes_.bounds_mm()[1], nodes_.bounds_mm()[0]);
        std::string text = fmt::format(
            "nodes    {} in {}; {:.3g} mm apart, and {:.4g} x {:.4g} x {:.4g} mm in all\n",
            format_count(static_cast<double>(nodes_.nodes())),
            tissue_.is_network() ? "a network of " + counted(counts[0], "edge", "edges") : join(parts),
            nodes_.spacing_mm(), extent_mm[0], extent_mm[1], extent_mm[2]);
        if (const std::int64_t labels = std::ranges::count(tissue_.roles(), Role::label); labels > 0)
            text += fmt::format("labels   {} on other elements, for use as tags\n",
                                counted(labels, "face or edge", "faces or edges"));
        if (is_scarred())
            text += fmt::format("scar     {}\n", tissue_.is_network()
                                                     ? counted(scarred(), "cell", "cells")
                                                     : counted(scarred(), "element", "elements"));
        return text;
    }

private:
    [[nodiscard]] std::int64_t scarred() const {
        if (tissue_.is_network()) return tissue_.mesh().nodes() - nodes_.nodes();
        return std::ranges::count_if(tissue_.roles(), conducts) - std::ssize(nodes_.elements());
    }

    void report_flaws() const {
        const std::string place = anatomy_.size_place.text();
        const std::vector<Role>& roles = tissue_.roles();
        if (const auto first = std::ranges::find(roles, Role::flat); first != roles.end()) {
            warn(fmt::format("{}: {} left out; the first is number {}, counted from 0.", place,
                             counted(std::ranges::count(roles, Role::flat), "element of zero size is",
                                     "elements of zero size are"),
                             first - roles.begin()));
        }
        if (const std::vector<int>& twisted = tissue_.twisted(); !twisted.empty()) {
            warn(
                fmt::format("{}: {} twisted, so results there are unreliable; the first is number {}, "
                            "counted from 0. Check the order of the corners: openCARP's is not VTK's.",
                            place, counted(std::ssize(twisted), "element is", "elements are"), twisted[0]));
        }
        std::int64_t unused = 0;
        for (int node = 0; node < tissue_.mesh().nodes() && !tissue_.is_network(); ++node) {
            if (tissue_.dimension_at(node) > 0) continue;
            const bool is_left_out = std::ranges::any_of(
                tissue_.elements_at(node), [&](int element) { return roles[element] == Role::left_out; });
            if (!is_left_out) ++unused;
        }
        if (unused > 0)
            warn(fmt::format("{}: {} to no element. The results have no value there.", place,
                             counted(unused, "node belongs", "nodes belong")));
        // Fibrosis always leaves a few specks.
        const std::int64_t specks = is_scarred() ? nodes_.nodes() / 200 : 0;
        if (const std::vector<int>& pieces = nodes_.piece_sizes();
            pieces.size() > 1 && nodes_.nodes() - pieces[0] > specks) {
            warn(
                fmt::format("{}: the tissue is in {} disconnected pieces; {} outside the largest. Nothing "
                            "passes between them.",
                            place, format_count(static_cast<double>(pieces.size())),
                            counted(nodes_.nodes() - pieces[0], "node lies", "nodes lie")));
        }
    }

    Anatomy anatomy_;
    const TissueMesh& tissue_;
    MeshNodes nodes_;
};

}  // namespace

std::unique_ptr<Domain> make_mesh_domain(const Anatomy& anatomy, const std::optional<Field>& scar,
                                         int segment_width) {
    return std::make_unique<MeshDomain>(anatomy, scar, segment_width);
}

}  // namespace tecido
