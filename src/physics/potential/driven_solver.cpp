#include "physics/potential/driven_solver.hpp"

#include <Eigen/Cholesky>

#include "physics/potential/terminals.hpp"

namespace tecido {

DrivenSolver::DrivenSolver(GeneralSolver& solver, const Part& part, const PotentialSystem& system,
                           std::span<const Boundary> boundaries)
    : solver_(solver),
      system_(system),
      boundaries_(boundaries),
      has_ground_(std::ranges::count(boundaries, Boundary::Kind::potential, &Boundary::kind) > 0),
      solution_(part.device, system.matrix().rows()) {
    solver.set_matrix(system.matrix());
    for (int index = 0; index < std::ssize(boundaries); ++index) {
        if (boundaries[index].kind == Boundary::Kind::conductor) conductors_.push_back(index);
    }
    if (!has_ground_ && !conductors_.empty()) conductors_.pop_back();
}

void DrivenSolver::set_potential(int boundary, double potential_V, FacetConditions& conditions) const {
    for (std::size_t facet = 0; facet < conditions.values.size(); ++facet) {
        if (conditions.boundary[facet] == boundary) conditions.values[facet] = potential_V;
    }
}

void DrivenSolver::balance(FacetConditions& conditions) const {
    double net = total_inflow(system_, conditions)[0];
    for (const Boundary& boundary : boundaries_)
        net += conditions.has_sources && boundary.kind == Boundary::Kind::conductor
                   ? boundary.value.at(Point{})
                   : 0;
    double area = 0;
    for (std::size_t facet = 0; facet < conditions.values.size(); ++facet)
        area += conditions.is_held[facet] ? 0 : area_in_si(system_.facets()[facet], system_.dimension());
    for (std::size_t facet = 0; facet < conditions.values.size(); ++facet) {
        if (!conditions.is_held[facet]) conditions.values[facet] -= net / area;
    }
}

bool DrivenSolver::solve(FacetConditions& conditions,
                         const std::function<bool(const GeneralReport&)>& accept) {
    const auto run = [&](const FacetConditions& given) {
        return accept(solver_.solve(system_.right_side(given), solution_));
    };
    const auto inflows = [&](const FacetConditions& given) {
        const std::vector<Terminal> terminals =
            measure_terminals(system_, boundaries_.size(), solution_, given);
        std::vector<double> found(conductors_.size());
        std::ranges::transform(conductors_, found.begin(),
                               [&](int index) { return terminals[index].inflow; });
        return found;
    };
    if (!has_ground_) balance(conditions);
    const auto count = std::ssize(conductors_);
    while (std::ssize(conductances_S_) < count * count) {
        FacetConditions unit = conditions.cleared();
        set_potential(conductors_[conductances_S_.size() / count], 1, unit);
        if (!run(unit)) return false;
        std::ranges::copy(inflows(unit), std::back_inserter(conductances_S_));
    }
    if (!run(conditions)) return false;
    if (count == 0) return true;
    std::vector<double> lacking = inflows(conditions);
    for (int at = 0; at < count; ++at)
        lacking[at] =
            (conditions.has_sources ? boundaries_[conductors_[at]].value.at(Point{}) : 0) - lacking[at];
    const Eigen::VectorXd potentials_V = Eigen::Map<Eigen::MatrixXd>(conductances_S_.data(), count, count)
                                             .ldlt()
                                             .solve(Eigen::Map<Eigen::VectorXd>(lacking.data(), count));
    for (int at = 0; at < count; ++at) set_potential(conductors_[at], potentials_V[at], conditions);
    return run(conditions);
}

double DrivenSolver::level_V(const FacetConditions& conditions) const {
    if (has_ground_) return 0;
    double sum = 0;
    double area = 0;
    for (auto facet = system_.facets().begin();
         const double potential_V : system_.at_facets(solution_, conditions).potentials_V) {
        sum += facet->area * potential_V;
        area += facet++->area;
    }
    // A closed surface has no boundary.
    const std::vector<double> all_V = area > 0 ? std::vector<double>() : solution_.read();
    return area > 0 ? -sum / area
                    : -std::reduce(all_V.begin(), all_V.end()) / static_cast<double>(system_.nodes());
}

}  // namespace tecido
