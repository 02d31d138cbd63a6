#pragma once

#include "device/prefix_sums.hpp"
#include "geometry/cloud/cloud_shape.hpp"
#include "geometry/cloud/kernels/cloud_data.hpp"

namespace tecido {

inline Point to_point(const kernel::Vec& vec) { return {vec[0], vec[1], vec[2]}; }
inline kernel::Vec to_vec(const Point& point) { return {{point[0], point[1], point[2]}}; }

inline constexpr int most_cloud_regions = 30;

/// Gives kernel::outside where the level set is not negative or in scar, and otherwise a bit for each region.
Field zone_field(const std::optional<Field>& level_set, const std::optional<Field>& scar,
                 std::span<const Field> regions);

/// Makes clouds with nodes on the boundary and on the interfaces between zones.
class CloudGenerator {
public:
    /// Compiles the kernels. Zones that depend on data are worked out on the host.
    CloudGenerator(Device& device, Field zones);

    [[nodiscard]] DeviceArray<kernel::CloudNode> generate(const CloudBox& box) const;

    static KernelList kernel_list(const Field& zones);

private:
    Device& device_;
    Field zones_;
    std::unique_ptr<Device> host_;
    Device& worker_;
    KernelSet kernels_;
    PrefixSums prefix_sums_;
};

}  // namespace tecido
