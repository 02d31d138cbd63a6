#include "physics/potential/prepared_potential.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "linalg/general_solver.hpp"
#include "support/meshes.hpp"

namespace tecido {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Kind = Boundary::Kind;

/// X, Y and Z are in mm, as plain numbers.
Field field(const std::string& text) {
    FieldReader reader;
    reader.define("X", "x / 1 [mm]", {});
    reader.define("Y", "y / 1 [mm]", {});
    reader.define("Z", "z / 1 [mm]", {});
    return reader.read(text, {.key = "given"}).field;
}

Boundary boundary(const std::string& where, Kind kind, const Field& value) {
    return {{where, field(where), 0, kind == Kind::potential}, kind, value};
}

PotentialProblem problem_in(const Medium& medium, std::vector<Boundary> boundaries) {
    return {.medium_of = [medium](const auto&, const auto&) { return medium; },
            .boundaries = std::move(boundaries)};
}

/// These boxes have sides of 1 mm.
Anatomy voxel_box(int dimension, int cells) {
    Anatomy anatomy{.shape = {.dimension = dimension, .spacing_mm = 1.0 / cells}};
    std::fill_n(anatomy.shape.voxels.begin(), dimension, cells);
    return anatomy;
}

Anatomy meshed(Mesh mesh) {
    return {.kind = Anatomy::Kind::mesh, .mesh = std::make_shared<TissueMesh>(std::move(mesh), false)};
}

Anatomy mesh_box(Shape shape, int cells) {
    return meshed(testing::box_mesh(shape, {cells, cells, cells}, 1.0 / cells));
}

Device& cpu() {
    static const std::unique_ptr<Device> device = open_device(DeviceChoice::cpu);
    return *device;
}

struct Solved {
    Solved(const Anatomy& anatomy, const PotentialProblem& problem, const std::optional<Field>& scar = {})
        : domain((anatomy.mesh ? make_mesh_domain : make_voxel_domain)(anatomy, scar, 8)),
          system(make_domain_system(cpu(), anatomy, *domain, problem)),
          solution(solve(system->conditions())) {}

    [[nodiscard]] DeviceArray<double> solve(const FacetConditions& conditions) const {
        static GeneralSolver solver({cpu()}, {.tolerance = 1e-12});
        DeviceArray<double> result(cpu(), system->matrix().rows());
        solver.set_matrix(system->matrix());
        EXPECT_TRUE(solver.solve(system->right_side(conditions), result).converged);
        return result;
    }

    [[nodiscard]] double inflow(int index) const {
        const std::vector<double> inflows = system->at_facets(solution, system->conditions()).inflows;
        double sum = 0;
        for (std::size_t at = 0; at < inflows.size(); ++at)
            sum += system->conditions().boundary[at] == index ? inflows[at] : 0;
        return sum;
    }

    /// The root of the mean square, over the nodes and over the facets.
    [[nodiscard]] std::array<double, 2> errors(const Field& exact) const {
        const auto size = [&](const std::vector<Site>& sites, const std::vector<double>& values) {
            const std::vector<double> wanted = exact.at(sites);
            double sum = 0;
            for (std::size_t at = 0; at < sites.size(); ++at) sum += std::pow(values[at] - wanted[at], 2);
            return std::sqrt(sum / static_cast<double>(sites.size()));
        };
        std::vector<Site> nodes;
        std::vector<double> values;
        std::vector<LocalValue> by_row(system->output_slots());
        system->visit_nodes(solution, system->conditions(),
                            [&](Slot slot, const LocalValue& value) { by_row[slot] = value; });
        for (const Slot slot : domain->geometry().select(1.0)) {
            nodes.push_back(domain->geometry().site(slot));
            values.push_back(by_row[slot].potential_V);
        }
        std::vector<Site> facets(system->facets().size());
        std::ranges::transform(system->facets(), facets.begin(), &Facet::site);
        return {size(nodes, values),
                size(facets, system->at_facets(solution, system->conditions()).potentials_V)};
    }

    std::unique_ptr<Domain> domain;
    std::unique_ptr<PotentialSystem> system;
    DeviceArray<double> solution;
};

std::vector<Anatomy> all_boxes() {
    std::vector<Anatomy> boxes = {voxel_box(1, 6), voxel_box(2, 6), voxel_box(3, 6)};
    for (int shape = 0; shape <= static_cast<int>(Shape::hexahedron); ++shape)
        boxes.push_back(mesh_box(static_cast<Shape>(shape), 4));
    return boxes;
}

TEST(DomainPotential, TwoDielectricsInSeriesAreExact) {
    const PotentialProblem problem{
        .regions = {field("X > 0.5")},
        .medium_of = [](const auto& regions,
                        const auto&) { return Medium{{regions.empty() ? 1e-12 : 4e-12}}; },
        .boundaries = {boundary("X < 0.001", Kind::potential, 0.0),
                       boundary("X > 0.999", Kind::potential, 5.0)},
        .probes = {{{0.25, 0, 0}}, {{1, 0, 0}}}};
    for (const Anatomy& anatomy : all_boxes()) {
        const Solved solved(anatomy, problem);
        for (const double error : solved.errors(field("if(X < 0.5, 8 * X, 3 + 2 * X)")))
            EXPECT_LT(error, 1e-9);
        const double charge = 8e-9 * std::pow(1e-3, solved.system->dimension() - 1);
        EXPECT_NEAR(solved.inflow(0) / charge, -1, 1e-9);
        EXPECT_NEAR(solved.inflow(1) / charge, 1, 1e-9);
        const std::vector<LocalValue> probes =
            solved.system->at_probes(solved.solution, solved.system->conditions());
        EXPECT_NEAR(probes[0].potential_V, 2, 1e-9);
        EXPECT_LT(length_of(difference(probes[0].gradient_V_per_m, {8000, 0, 0})), 1e-5);
        EXPECT_LT(length_of(difference(probes[1].gradient_V_per_m, {2000, 0, 0})), 1e-5);
    }
}

TEST(DomainPotential, FacetsEncloseTheDomain) {
    for (const Anatomy& anatomy : all_boxes()) {
        const Solved solved(anatomy, problem_in({}, {boundary("X < 0.001", Kind::potential, 0.0)}),
                            field("X > 0.5"));
        double volume_mm3 = 0;
        for (const Facet& facet : solved.system->facets())
            volume_mm3 += facet.area * dot(facet.normal, difference(facet.site.position_mm, {-1, -2, -3}));
        EXPECT_NEAR(volume_mm3 / solved.system->dimension(), 0.5, 1e-12);
    }
}

TEST(DomainPotential, AFluxThroughUnevenFacesGivesAUniformField) {
    Mesh mesh = testing::box_mesh(Shape::hexahedron, {2, 2, 2}, 0.5);
    for (Point& point : mesh.points) {
        if (point[1] == 0.5 && point[2] == 0.5) point = {point[0], 0.7, 0.4};
    }
    const Solved solved(meshed(mesh), problem_in({{2.0}}, {boundary("X < 0.001", Kind::potential, 0.0),
                                                           boundary("X > 0.999", Kind::total, 2e-3)}));
    EXPECT_LT(solved.errors(field("X"))[0], 1e-10);
}

TEST(DomainPotential, ASourceAndAFluxConvergeWithOrderTwo) {
    const Field exact = field("sin(X) * cos(Y)");
    const PotentialProblem problem =
        problem_in({{field("1 + X")}, field("1e6 * (2 * (1 + X) * sin(X) - cos(X)) * cos(Y)")},
                   {boundary("X < 0.001 or Y > 0.999", Kind::potential, exact),
                    boundary("X > 0.999", Kind::flux, field("2e3 * cos(1) * cos(Y)"))});
    const std::vector<std::pair<Anatomy, Anatomy>> pairs = {
        {voxel_box(2, 10), voxel_box(2, 20)},
        {voxel_box(3, 6), voxel_box(3, 12)},
        {mesh_box(Shape::triangle, 10), mesh_box(Shape::triangle, 20)},
        {mesh_box(Shape::tetrahedron, 6), mesh_box(Shape::tetrahedron, 12)}};
    for (const auto& [coarse, fine] : pairs) {
        const std::array before = Solved(coarse, problem).errors(exact);
        const std::array after = Solved(fine, problem).errors(exact);
        for (const int kind : {0, 1}) {
            EXPECT_NEAR(std::log2(before[kind] / after[kind]), 2, 0.25);
            EXPECT_LT(after[kind], 2e-3);
        }
    }
}

TEST(DomainPotential, InflowsBalanceTheSources) {
    const PotentialProblem problem = problem_in(
        {{field("1 + X * Y")}, 3e6},
        {boundary("X < 0.001", Kind::potential, field("Y")), boundary("Y < 0.001", Kind::total, 0.25),
         boundary("X > 0.1 and Y > 0.1 and X < 0.9", Kind::potential, 2.0)});
    const Field hole = field("abs(X - 0.5) < 0.25 and abs(Y - 0.5) < 0.25");
    for (const Anatomy& anatomy : {voxel_box(2, 12), mesh_box(Shape::triangle, 8)}) {
        const Solved solved(anatomy, problem, hole);
        const std::vector<double> inflows =
            solved.system->at_facets(solved.solution, solved.system->conditions()).inflows;
        EXPECT_NEAR(std::reduce(inflows.begin(), inflows.end()), -3 * 0.75, 1e-9);
        EXPECT_NEAR(solved.inflow(1), 0.25, 1e-12);

        FacetConditions level = solved.system->conditions().cleared();
        std::ranges::copy(level.is_held, level.values.begin());
        const std::vector<double> potentials_V = solved.solve(level).read();
        for (Slot slot = 0; slot < std::ssize(potentials_V); ++slot)
            EXPECT_NEAR(potentials_V[slot], solved.domain->geometry().is_used(slot) ? 1 : 0, 1e-9);
    }
}

TEST(DomainPotential, ATagSelectsItsOwnSidesAlone) {
    Mesh mesh = testing::box_mesh(Shape::quadrilateral, {2, 2, 1}, 0.5);
    mesh.add_element(Shape::line, std::array{2, 5}, 7);
    mesh.add_element(Shape::line, std::array{5, 8}, 7);
    const Anatomy anatomy = meshed(mesh);
    const Field tagged = Field::from_source(from_tags(anatomy.mesh, {7}, Border::both), {});
    const Solved solved(anatomy, problem_in({}, {boundary("X < 0.001", Kind::potential, 0.0),
                                                 {{.where = tagged}, Kind::flux, 1e3}}));
    EXPECT_LT(solved.errors(field("X"))[0], 1e-10);
}

TEST(DomainPotential, TheHigherPriorityHoldsASharedNode) {
    PotentialProblem problem = problem_in(
        {}, {boundary("X < 0.001", Kind::potential, 1.0), boundary("Y < 0.001", Kind::potential, 3.0)});
    problem.probes = {{}};
    for (const int priority : {-1, 0, 1}) {
        problem.boundaries[1].priority = priority;
        const Solved solved(mesh_box(Shape::quadrilateral, 2), problem);
        EXPECT_NEAR(solved.system->at_probes(solved.solution, solved.system->conditions())[0].potential_V,
                    2 + priority, 1e-10);
    }
}

TEST(DomainPotential, RefusesBadInput) {
    const auto refusal = [](const Anatomy& anatomy, const PotentialProblem& problem,
                            const std::optional<Field>& scar = {}) {
        return testing::refusal([&] { const Solved solved(anatomy, problem, scar); });
    };
    const std::vector ground = {boundary("X < 0.001", Kind::potential, 0.0)};
    PotentialProblem probed = problem_in({}, ground);
    probed.probes = {{{9, 0, 0}, {.key = "probes.far"}}};
    for (const Anatomy& anatomy : {voxel_box(1, 4), mesh_box(Shape::line, 4)}) {
        EXPECT_THAT(refusal(anatomy, problem_in({}, ground), field("X > 0.5 and X < 0.75")),
                    HasSubstr("no fixed potential reaches the piece of the domain at ("));
        EXPECT_THAT(refusal(anatomy, problem_in({{field("if(X > 0.75, 0, 1)")}}, ground)),
                    HasSubstr("given: it is zero at (0.875, 0, 0) mm"));
        EXPECT_THAT(refusal(anatomy, probed), AllOf(HasSubstr("probes.far"), HasSubstr("far outside")));
    }
    Mesh mixed = testing::box_mesh(Shape::triangle, {1, 1, 1}, 1);
    mixed.points.push_back({2, 0, 0});
    mixed.add_element(Shape::line, std::array{1, 4});
    EXPECT_THAT(refusal(meshed(mixed), problem_in({}, ground)),
                HasSubstr("surfaces and also lines, at (1.5, 0, 0) mm"));
    Anatomy network = mesh_box(Shape::line, 2);
    network.kind = Anatomy::Kind::network;
    EXPECT_THAT(refusal(network, problem_in({}, ground)), HasSubstr("not a network"));
}

}  // namespace
}  // namespace tecido
