#pragma once

#include "case/domain/domain.hpp"
#include "physics/eikonal/kernels/wave_data.hpp"

namespace tecido {

class MeshNodes;

/// How quickly waves cross each voxel or element. One stands for all if they are alike.
using Metrics = std::vector<kernel::Metric>;

/// What turns a conductivity into the square of a velocity.
struct VelocityLaw {
    /// By slot: the velocity of a plane wave over the root of the diffusivity. If it is empty, the
    /// conductivities are those squares already.
    std::span<const float> speeds;

    /// For the mean of the squares of some nodes' speeds.
    [[nodiscard]] Tensor squares(const Coefficients& coefficients, std::span<const Slot> slots) const;
};

/// For the squares of the velocity, within the space that some orthogonal unit vectors span.
kernel::Metric metric_of(const Tensor& squares, std::span<const Vector> within);

/// A medium's arrays on a device, less the metrics.
struct DeviceMedium {
    kernel::MediumData data = {};
    std::vector<Buffer> buffers;

    template <class T>
    const T* keep(Device& device, const std::vector<T>& values) {
        return reinterpret_cast<const T*>(buffers.emplace_back(upload_array(device, values)).get());
    }
};

/// Tissue as an eikonal wave sees it: the ways between its nodes.
class WaveMedium {
public:
    /// A straight way from a point to a node near it.
    struct Reach {
        Slot slot;
        kernel::Triple back_mm;  ///< from the node
        int metric;
    };

    virtual ~WaveMedium() = default;

    [[nodiscard]] virtual Metrics measure(const Domain::Mapper& map_of, const VelocityLaw& law) const = 0;
    /// The ways that are open are those of these metrics.
    virtual void connect(const Metrics& metrics) = 0;
    /// To the node that is nearest to a point, and to that one's neighbours.
    [[nodiscard]] virtual std::vector<Reach> reach(const Point& point_mm, Slot nearest,
                                                   const Metrics& metrics) const = 0;
    [[nodiscard]] virtual DeviceMedium upload(Device& device) const = 0;
    [[nodiscard]] virtual double device_bytes() const = 0;
};

// The geometry must outlive them.
std::unique_ptr<WaveMedium> make_voxel_medium(const VoxelGrid& grid);
std::unique_ptr<WaveMedium> make_mesh_medium(const MeshNodes& nodes);

inline kernel::Triple to_triple(const Vector& vector) {
    return {static_cast<float>(vector[0]), static_cast<float>(vector[1]), static_cast<float>(vector[2])};
}

}  // namespace tecido
