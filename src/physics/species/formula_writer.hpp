#pragma once

#include "physics/species/species_problem.hpp"

namespace tecido {

/// The source of a field that stands for a variable of the model. It has no value outside a kernel.
struct ModelVariable {
    int index = 0;

    double operator()(const Site& /*site*/) const { return std::nan(""); }
};

bool uses_model(const Field& field);
bool uses_model(const Patchwork& patchwork);

/// The field with a value in place of each variable of the model.
Field with_variables(const Field& field, const std::function<double(int variable)>& value_of);
/// The same with one ordinary value for them all, to show how the patchwork varies in space.
Patchwork with_typical_variables(Patchwork patchwork);

/// Writes a case's expressions into the graph of a problem's rates. All in them that the model does not
/// decide becomes parameters.
class FormulaWriter {
public:
    /// The options are those of the problem's Ode. All must outlive it.
    FormulaWriter(const Model& model, const OdeOptions& options, SpeciesProblem& problem)
        : model_(model), options_(options), problem_(problem), graph_(problem.ode.rates.graph) {}

    Expr variable(int index);
    /// 0 where the patchwork has no value. With `move`, a site has the value of another.
    Expr write(const Patchwork& patchwork, const std::function<Site(const Site&)>& move = {});
    Expr write(const Field& field, const std::function<Site(const Site&)>& move = {});
    /// Gives the formula's number.
    int add_formula(Expr formula);

private:
    Expr parameter(Patchwork values, const std::function<Site(const Site&)>& move);
    Expr write_in_zones(const Field& field, const std::vector<bool>& is_in,
                        const std::function<Site(const Site&)>& move);

    const Model& model_;
    const OdeOptions& options_;
    SpeciesProblem& problem_;
    Graph& graph_;
    std::map<int, Expr> variables_;
};

}  // namespace tecido
