#pragma once

#include <filesystem>

#include "case/anatomy/anatomy.hpp"
#include "case/domain/subdivision.hpp"
#include "discretize/diffusion_operator.hpp"
#include "discretize/material.hpp"
#include "formats/vtk/vtk_format.hpp"
#include "render/pictures/map_views.hpp"
#include "render/voxel_fields.hpp"

namespace tecido {

class MeshNodes;
struct Scene;
struct SpatialCase;

/// Turns fields by slot into files and pictures. It may be used from several threads at once.
class FieldOutput {
public:
    virtual ~FieldOutput() = default;

    /// Of the files for ParaView, with its dot.
    [[nodiscard]] virtual std::string extension() const = 0;
    /// The extension of `path` chooses between XML and HDF.
    virtual void write(const std::filesystem::path& path, std::span<const SlotField> fields,
                       int threads) const = 0;
    /// Does ahead what all `panels` share. Any thread may call it.
    virtual void prepare_panels() const {}
    [[nodiscard]] virtual std::vector<MapPanel> panels(std::span<const float> values) const = 0;
    /// What a report shows. `is_bath` is by slot, or empty.
    [[nodiscard]] virtual Scene scene(int most_nodes, std::span<const std::uint8_t> is_bath) const = 0;

    /// With NaN for the user's nodes that are not simulated.
    [[nodiscard]] virtual std::vector<float> in_user_order(std::span<const float> values) const = 0;
    /// How those lie along x, y and z; a list is all along x.
    [[nodiscard]] virtual std::array<std::int64_t, 3> user_shape() const = 0;

    /// Writes what describes the geometry itself.
    virtual void write_geometry(const std::filesystem::path& folder, const std::string& title, bool pictures,
                                bool for_carp) const = 0;
};

/// How well the nodes at one place are coupled in the direction in which they are coupled least.
struct Conduction {
    int place = 0;  ///< the same in the samples of any two materials
    Slot node = 0;
    double conductivity_S_per_m = 0;
    /// The diffusivity over the square of the spacing. On a mesh, that of a cable with as large an error.
    double rate_per_ms = 0;
    std::array<double, 2> residuals_ms = {};  ///< see ElementFront
};

inline constexpr int sampled_places = 20000;

/// An anatomy less its scar, numbered for one device.
class Domain {
public:
    /// Cuts some sites into the case's zones.
    using Mapper = std::function<MaterialMap(const Sites&)>;

    virtual ~Domain() = default;

    [[nodiscard]] virtual const Geometry& geometry() const = 0;
    /// The zones of the nodes, which decide their cells.
    [[nodiscard]] virtual MaterialMap map_nodes(const Mapper& map_of, bool /*has_bath*/) const {
        return map_of(geometry());
    }
    /// Whether the scar took anything away.
    [[nodiscard]] virtual bool is_scarred() const = 0;
    /// This must outlive the result.
    [[nodiscard]] virtual std::unique_ptr<Discretisation> discretise(const MaterialMap& of_nodes,
                                                                     const Mapper& map_of,
                                                                     const Scope& scope) const = 0;
    /// The least factor of `subdivide` that is no less than some number.
    [[nodiscard]] virtual double possible_factor(double least) const = 0;
    /// With all lengths divided by a factor. This must outlive the result.
    [[nodiscard]] virtual Subdivision subdivide(int factor) const = 0;
    /// A sample of the places where current flows, evenly by their number.
    [[nodiscard]] virtual std::vector<Conduction> sample_conduction(const MaterialMap& of_nodes,
                                                                    const Mapper& map_of) const = 0;
    /// This must outlive the result.
    [[nodiscard]] virtual std::unique_ptr<FieldOutput> output_with(const MapViews& wanted) const = 0;
    [[nodiscard]] std::unique_ptr<FieldOutput> output() const { return output_with(views); }
    /// Lines for `tecido check`.
    [[nodiscard]] virtual std::string describe() const = 0;

    // These decide the outputs that are made from now on.
    MapViews views;
    void set_vtk_format(VtkFormat format) { vtk_format_ = format; }
    [[nodiscard]] VtkFormat vtk_format() const { return vtk_format_; }

private:
    VtkFormat vtk_format_ = VtkFormat::by_size;
};

std::unique_ptr<Domain> make_voxel_domain(const Anatomy& anatomy, const std::optional<Field>& scar,
                                          int segment_width);
std::unique_ptr<Domain> make_mesh_domain(const Anatomy& anatomy, const std::optional<Field>& scar,
                                         int segment_width);

Subdivision subdivide_voxels(const Anatomy& anatomy, const VoxelGrid& grid, int factor);
/// The factor is a power of two.
Subdivision subdivide_mesh(const MeshNodes& nodes, int factor);

/// Numbers the nodes for a device.
std::unique_ptr<Domain> make_domain(const SpatialCase& source, const VectorShape& shape);

/// With `may_be_in_scar`, a probe whose node a lesion has taken gets -1.
std::vector<Slot> locate_probes(const SpatialCase& source, const Geometry& geometry,
                                bool may_be_in_scar = false);

/// For values by node. Pictures are blank where `is_inside`, which is called from several threads at once,
/// does not hold; if it is empty, they are blank more than about a spacing from the nodes.
std::unique_ptr<FieldOutput> make_cloud_output(std::vector<Point> points_mm, int dimension,
                                               std::vector<double> spacings_mm,
                                               std::function<bool(const Point&)> is_inside,
                                               VtkFormat format = VtkFormat::by_size);

}  // namespace tecido
