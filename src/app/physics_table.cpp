#include "app/solve_case.hpp"
#include "case/section.hpp"
#include "physics/cardiac/prepared_tissue.hpp"
#include "physics/cells/prepared_cells.hpp"
#include "physics/eikonal/prepared_eikonal.hpp"
#include "physics/potential/prepared_potential.hpp"
#include "physics/species/prepared_species.hpp"

namespace tecido {

const Physics& physics_of(const CaseFile& file) {
    constexpr std::array table = {&monodomain_physics, &bidomain_physics,         &pseudo_bidomain_physics,
                                  &eikonal_physics,    &reaction_eikonal_physics, &cell_physics,
                                  &species_physics,    &potential_physics};
    std::vector<std::string> names;
    names.reserve(table.size());
    for (const Physics* physics : table) names.emplace_back(physics->name);
    return *table.at(as_choice(file.physics(), names));
}

}  // namespace tecido
