#include <gtest/gtest.h>

#include "geometry/mesh/generated_meshes.hpp"
#include "geometry/places/place_finder.hpp"
#include "support/meshes.hpp"

namespace tecido::testing {
namespace {

using ExactDistance = std::function<double(const Point&)>;

Field field_of_position(const ExactDistance& value) {
    return Field::from_source([=](const Site& site) { return value(site.position_mm); }, {});
}

Source geodesic_from(PlaceFinder& finder, const Point& point_mm, const Field& through = 1.0) {
    return finder.geodesic(std::make_shared<FoundPlace>(finder.on(shape_of_mesh({.points = {point_mm}}))),
                           through);
}

/// Over the sites where the exact distance is a number.
double largest_error_mm(const Source& found, const ExactDistance& exact, const std::vector<Site>& sites) {
    double largest = 0;
    for (const Site& site : sites) {
        if (const double wanted = exact(site.position_mm); !std::isnan(wanted))
            largest = std::max(largest, std::abs(found(site) - wanted));
    }
    return largest;
}

std::vector<Site> sites_in(const VoxelShape& shape) {
    const VoxelGrid grid(shape, 8);
    std::vector<Site> sites;
    for (const Slot slot : grid.select(1.0)) sites.push_back(grid.site(slot));
    return sites;
}

/// The nodes and the elements.
std::vector<Site> sites_in(const TissueMesh& tissue) {
    std::vector<Site> sites(tissue.mesh().nodes());
    for (int node = 0; node < tissue.mesh().nodes(); ++node) sites[node] = tissue.node_site(node);
    for (int element = 0; element < tissue.mesh().elements(); ++element)
        sites.push_back(tissue.element_site(element));
    return sites;
}

ExactDistance straight_from(const Point& source_mm) {
    return [=](const Point& at) { return length_of(difference(at, source_mm)); };
}

/// From (2, 2) in a square of 10 mm, around a wall that rises from y = 0 to 6 between x = 4 and 5.
double around_the_wall(const Point& at) {
    const auto [x, y, z] = at;
    if (x >= 4 && x <= 5 && y <= 6) return NAN;
    if (x < 4 || y - 2 >= 2 * (x - 2)) return std::hypot(x - 2, y - 2);
    return std::hypot(2, 4) + (y >= 6 ? std::hypot(x - 4, y - 6) : 1 + std::hypot(x - 5, y - 6));
}

const Field beside_the_wall =
    field_of_position([](const Point& at) { return !std::isnan(around_the_wall(at)); });

TEST(PlaceShapes, TheStraightDistanceToEachKindOfPieceIsExact) {
    const auto distance_mm = [](Shape shape, const Point& at) {
        Mesh mesh{.points = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        mesh.add_element(shape, std::array{0, 1, 2, 3});
        return straight_distance(shape_of_mesh(mesh))({at});
    };
    EXPECT_NEAR(distance_mm(Shape::line, {0.5, 3, 4}), 5, 1e-8);
    EXPECT_NEAR(distance_mm(Shape::line, {4, 4, 0}), 5, 1e-8);
    EXPECT_NEAR(distance_mm(Shape::triangle, {0.2, 0.2, -2}), 2, 1e-8);
    EXPECT_NEAR(distance_mm(Shape::triangle, {1, 1, 0}), std::sqrt(0.5), 1e-8);
    EXPECT_NEAR(distance_mm(Shape::triangle, {-3, -4, 0}), 5, 1e-8);
    EXPECT_EQ(distance_mm(Shape::tetrahedron, {0.2, 0.2, 0.2}), 0);
    EXPECT_NEAR(distance_mm(Shape::tetrahedron, {1, 1, 1}), 2 / std::sqrt(3), 1e-8);
}

TEST(GeodesicDistance, IsStraightInABlockOfVoxels) {
    const VoxelShape block{3, {}, {40, 40, 40}, 0.25};
    const Point source_mm = {2.03, 3.1, 4.2};
    EXPECT_LT(largest_error_mm(geodesic_from(*find_places_in(block), source_mm), straight_from(source_mm),
                               sites_in(block)),
              0.04);
}

TEST(GeodesicDistance, IsStraightInBlocksOfShakenElements) {
    for (const Shape shape : {Shape::triangle, Shape::quadrilateral, Shape::tetrahedron, Shape::hexahedron}) {
        const auto tissue = std::make_shared<TissueMesh>(box_mesh(shape, {20, 20, 20}, 0.5, true), false);
        const Point source_mm = {2.03, 3.1, 0};
        EXPECT_LT(largest_error_mm(geodesic_from(*find_places_in(tissue), source_mm),
                                   straight_from(source_mm), sites_in(*tissue)),
                  0.12)
            << static_cast<int>(shape);
    }
}

TEST(GeodesicDistance, FollowsTheGreatCirclesOfASphere) {
    const auto sphere = std::make_shared<TissueMesh>(make_icosphere(5, 10), false);
    const Point source_mm = sphere->mesh().points[777];
    const auto arc_mm = [&](const Point& at) {
        return 10 * std::atan2(length_of(cross(at, source_mm)), dot(at, source_mm));
    };
    EXPECT_LT(largest_error_mm(geodesic_from(*find_places_in(sphere), source_mm), arc_mm, sites_in(*sphere)),
              0.3);
}

TEST(GeodesicDistance, GoesAroundAWallAndConverges) {
    double coarse_mm = 0;
    for (const double spacing_mm : {0.2, 0.05}) {
        const VoxelShape sheet{2, {}, {10 / spacing_mm, 10 / spacing_mm, 1}, spacing_mm};
        const double error_mm =
            largest_error_mm(geodesic_from(*find_places_in(sheet), {2, 2, 0}, beside_the_wall),
                             around_the_wall, sites_in(sheet));
        EXPECT_LT(error_mm, coarse_mm == 0 ? 0.35 : coarse_mm / 2.5);
        coarse_mm = error_mm;
    }
    for (const Shape shape : {Shape::triangle, Shape::tetrahedron}) {
        const auto tissue = std::make_shared<TissueMesh>(box_mesh(shape, {50, 50, 1}, 0.2), false);
        EXPECT_LT(largest_error_mm(geodesic_from(*find_places_in(tissue), {2, 2, 0}, beside_the_wall),
                                   around_the_wall, sites_in(*tissue)),
                  0.3);
    }
}

TEST(GeodesicDistance, HugsTheCavityOfAShellOfVoxels) {
    for (const auto& [dimension, thickness_mm] : {std::pair{2, 3.0}, {3, 0.8}}) {
        const double side = 8 * (10 + 3);
        const VoxelShape shell{dimension,
                               {-13, -13, dimension == 3 ? -13.0 : 0},
                               {side, side, dimension == 3 ? side : 1},
                               0.25,
                               field_of_position([outer_mm = 10 + thickness_mm](const Point& at) {
                                   return std::max(10 - length_of(at), length_of(at) - outer_mm);
                               })};
        const Point source_mm = {6.3, 8.4, 0};
        // A tangent from each end to the cavity, and the arc between them.
        const auto exact = [&](const Point& at) {
            double angle = std::atan2(length_of(cross(at, source_mm)), dot(at, source_mm));
            double tangents_mm = 0;
            for (const double radius_mm : {length_of(at), length_of(source_mm)}) {
                angle -= std::acos(10 / radius_mm);
                tangents_mm += std::sqrt(radius_mm * radius_mm - 100);
            }
            return angle > 0 ? tangents_mm + 10 * angle : straight_from(source_mm)(at);
        };
        EXPECT_LT(largest_error_mm(geodesic_from(*find_places_in(shell), source_mm), exact, sites_in(shell)),
                  1.1);
    }
}

TEST(GeodesicDistance, IsInfiniteWhereThereIsNoWay) {
    const VoxelShape cable{1, {}, {10, 1, 1}, 1};
    const Source found = geodesic_from(*find_places_in(cable), {0.5, 0, 0},
                                       field_of_position([](const Point& at) { return at[0] != 5.5; }));
    EXPECT_NEAR(found({{4.5, 0, 0}, 4}), 4, 1e-6);
    EXPECT_EQ(found({{6.5, 0, 0}, 6}), HUGE_VAL);
}

TEST(PlaceConditions, DistancesCountFromTheFacesOfWhatIsSelected) {
    const Field corner = field_of_position([](const Point& at) { return at[0] < 2 && at[1] < 3; });
    const auto exact = [](const Point& at) {
        return std::hypot(std::max(0.0, at[0] - 2), std::max(0.0, at[1] - 3));
    };
    const auto check = [&](PlaceFinder& finder, const std::vector<Site>& sites) {
        const auto place = std::make_shared<FoundPlace>(finder.where(corner));
        EXPECT_LT(largest_error_mm(finder.straight(place), exact, sites), 1e-6);
        EXPECT_LT(largest_error_mm(finder.geodesic(place, 1.0), exact, sites), 0.08);
    };
    const VoxelShape block{3, {}, {20, 20, 3}, 0.5};
    check(*find_places_in(block), sites_in(block));
    const auto tissue = std::make_shared<TissueMesh>(box_mesh(Shape::tetrahedron, {20, 20, 2}, 0.5), false);
    check(*find_places_in(tissue), sites_in(*tissue));
}

}  // namespace
}  // namespace tecido::testing
