#include "base/text.hpp"
#include "case/domain/domain.hpp"
#include "discretize/material_sample.hpp"
#include "discretize/voxel_stencil.hpp"
#include "formats/tables/geometry_tables.hpp"
#include "render/pictures/myocyte_picture.hpp"
#include "render/report/scene.hpp"
#include "render/voxel_views.hpp"

#include <limits>
#include <mutex>

namespace tecido {

namespace {

VoxelShape shape_of_nodes(const Anatomy& anatomy, const std::optional<Field>& scar) {
    VoxelShape shape = anatomy.shape;
    shape.scar = scar;
    if (anatomy.has_bath_around) shape.level_set.reset();
    return shape;
}

class VoxelOutput final : public FieldOutput {
public:
    VoxelOutput(const Anatomy& anatomy, const VoxelGrid& grid, VtkFormat format, MapViews wanted)
        : anatomy_(anatomy), grid_(grid), format_(format), wanted_(std::move(wanted)) {}

    [[nodiscard]] std::string extension() const override {
        return vtk_extension(format_, grid_.nodes(), ".vti");
    }
    void write(const std::filesystem::path& path, std::span<const SlotField> fields,
               int threads) const override {
        write_voxel_fields(path, grid_, fields, threads);
    }
    void prepare_panels() const override {
        std::call_once(drawing_, [&] {
            views_ = std::make_unique<VoxelViews>(grid_, shape_of_nodes(anatomy_, std::nullopt), wanted_);
        });
    }
    [[nodiscard]] std::vector<MapPanel> panels(std::span<const float> values) const override {
        prepare_panels();
        return views_->panels(values);
    }

    [[nodiscard]] Scene scene(int most_nodes, std::span<const std::uint8_t> /*is_bath*/) const override {
        if (grid_.scarred_voxels() == 0) return voxel_scene(grid_, most_nodes);
        const VoxelGrid with_scar(shape_of_nodes(anatomy_, std::nullopt), grid_.numbering().segment_width);
        return voxel_scene(grid_, most_nodes, &with_scar);
    }

    [[nodiscard]] std::vector<float> in_user_order(std::span<const float> values) const override {
        const auto [x, y, z] = user_shape();
        std::vector<float> ordered(x * y * z);
        for (std::int64_t item = 0; item < std::ssize(ordered); ++item) {
            const Slot slot =
                grid_.slot_of(grid_.voxel_at(anatomy_.image ? anatomy_.image->voxels[item] : item));
            ordered[item] = slot < 0 ? std::numeric_limits<float>::quiet_NaN() : values[slot];
        }
        return ordered;
    }

    [[nodiscard]] std::array<std::int64_t, 3> user_shape() const override {
        if (anatomy_.image) return {std::ssize(anatomy_.image->voxels), 1, 1};
        return {grid_.size()[0], grid_.size()[1], grid_.size()[2]};
    }

    void write_geometry(const std::filesystem::path& folder, const std::string& title, bool pictures,
                        bool /*for_carp*/) const override {
        if (!anatomy_.myocytes) return;
        write_face_table(folder / "myocyte_faces.csv", *anatomy_.myocytes);
        if (pictures)
            write_myocyte_picture(folder / "myocytes.png", title + ": myocytes and gap junctions",
                                  *anatomy_.myocytes);
    }

private:
    const Anatomy& anatomy_;
    const VoxelGrid& grid_;
    VtkFormat format_;
    MapViews wanted_;
    // Made when first needed.
    mutable std::once_flag drawing_;
    mutable std::unique_ptr<VoxelViews> views_;
};

class VoxelDomain final : public Domain {
public:
    VoxelDomain(const Anatomy& anatomy, const std::optional<Field>& scar, int segment_width)
        : anatomy_(anatomy), grid_(shape_of_nodes(anatomy, scar), segment_width) {}

    [[nodiscard]] double possible_factor(double least) const override {
        return std::max(1.0, std::ceil(least));
    }
    [[nodiscard]] Subdivision subdivide(int factor) const override {
        return subdivide_voxels(anatomy_, grid_, factor);
    }

    [[nodiscard]] std::vector<Conduction> sample_conduction(const MaterialMap& of_nodes,
                                                            const Mapper& /*map_of*/) const override {
        std::vector<Conduction> sample;
        for (const auto& [slot, own] : sample_coefficients(grid_, of_nodes, sampled_places)) {
            const double least =
                principal_axes(own.conductivity_S_per_m, std::span(unit_axes).first(grid_.dimension()))[0]
                    .conductivity_S_per_m;
            sample.push_back(
                {slot, slot, least, least / (own.capacity_uF_per_mm3 * std::pow(grid_.spacing_mm(), 2))});
        }
        return sample;
    }

    [[nodiscard]] const Geometry& geometry() const override { return grid_; }
    [[nodiscard]] bool is_scarred() const override { return grid_.scarred_voxels() > 0; }
    [[nodiscard]] std::unique_ptr<FieldOutput> output_with(const MapViews& wanted) const override {
        return std::make_unique<VoxelOutput>(anatomy_, grid_, vtk_format(), wanted);
    }

    [[nodiscard]] std::unique_ptr<Discretisation> discretise(const MaterialMap& of_nodes,
                                                             const Mapper& /*map_of*/,
                                                             const Scope& scope) const override {
        return anatomy_.myocytes
                   ? discretise_myocytes(grid_, *anatomy_.myocytes, anatomy_.depth_mm, of_nodes, scope)
                   : discretise_voxels(grid_, of_nodes, scope);
    }

    [[nodiscard]] std::string describe() const override {
        std::vector<std::string> sides(grid_.dimension());
        for (int axis = 0; axis < grid_.dimension(); ++axis) sides[axis] = std::to_string(grid_.size()[axis]);
        std::string text = fmt::format("nodes    {} in a box of {} voxels of {:.6g} mm",
                                       format_count(static_cast<double>(grid_.nodes())), join(sides, " x "),
                                       grid_.spacing_mm());
        if (anatomy_.myocytes)
            text += fmt::format(", in {} myocytes",
                                format_count(1.0 + std::ranges::max(anatomy_.myocytes->myocyte)));
        if (is_scarred())
            text += fmt::format("\nscar     {} voxels",
                                format_count(static_cast<double>(grid_.scarred_voxels())));
        return text + "\n";
    }

private:
    Anatomy anatomy_;
    VoxelGrid grid_;
};

}  // namespace

std::unique_ptr<Domain> make_voxel_domain(const Anatomy& anatomy, const std::optional<Field>& scar,
                                          int segment_width) {
    return std::make_unique<VoxelDomain>(anatomy, scar, segment_width);
}

}  // namespace tecido
