#include "expr/field.hpp"

#include <algorithm>
#include <cmath>

#include "expr/interpreter.hpp"
#include "expr/simplify.hpp"

namespace tecido {

namespace {

std::vector<std::vector<double>> outputs_at(const Function& function, std::span<const Source> sources,
                                            std::span<const Site> sites) {
    const std::size_t batch = std::clamp<std::size_t>(sites.size(), 1, 128);
    Interpreter interpreter(function, Field::first_source + static_cast<int>(sources.size()),
                            static_cast<int>(batch));
    std::vector<std::vector<double>> values(function.outputs.size());
    for (std::vector<double>& output : values) output.reserve(sites.size());
    for (std::size_t first = 0; first < sites.size(); first += batch) {
        const std::span<const Site> some = sites.subspan(first, std::min(batch, sites.size() - first));
        for (int axis = 0; axis < 3; ++axis)
            std::ranges::transform(some, interpreter.input(axis).begin(),
                                   [&](const Site& site) { return site.position_mm[axis]; });
        for (int index = 0; index < std::ssize(sources); ++index) {
            if (sources[index])
                std::ranges::transform(some, interpreter.input(Field::first_source + index).begin(),
                                       std::cref(sources[index]));
        }
        interpreter.run(static_cast<int>(some.size()));
        for (int index = 0; index < std::ssize(values); ++index) {
            const std::span<const double> output = interpreter.output(index).first(some.size());
            values[index].insert(values[index].end(), output.begin(), output.end());
        }
    }
    return values;
}

}  // namespace

std::string format_point(const Point& point_mm) {
    return fmt::format("({:.6g}, {:.6g}, {:.6g}) mm", point_mm[0], point_mm[1], point_mm[2]);
}

Field::Field(double value, Place place) : place_(std::move(place)) {
    function_.outputs = {function_.graph.constant(value).id};
}

Field::Field(const Function& function, Place place, std::vector<Source> sources)
    : function_(share_subexpressions(fold_constants(function))),
      place_(std::move(place)),
      sources_(std::move(sources)) {
    for (int index = 0; index < std::ssize(sources_); ++index) {
        if (!uses_input(function_, first_source + index)) sources_[index] = nullptr;
    }
}

Field Field::from_source(Source source, Place place) {
    Function function;
    function.outputs = {function.graph.input(first_source).id};
    return {function, std::move(place), {std::move(source)}};
}

std::vector<Expr> Field::merge(std::span<const Field> fields, Graph& graph, std::vector<Source>& sources) {
    std::vector<Expr> values;
    for (const Field& field : fields) {
        const int shift = static_cast<int>(sources.size());
        values.push_back(substitute(field.function_.graph, field.function_.outputs[0], graph, [&](int input) {
            return graph.input(input < first_source ? input : input + shift);
        }));
        sources.insert(sources.end(), field.sources_.begin(), field.sources_.end());
    }
    return values;
}

Field Field::combine(std::span<const Field> fields, const std::function<Expr(std::span<const Expr>)>& formula,
                     Place place) {
    Function function;
    std::vector<Source> sources;
    function.outputs = {formula(merge(fields, function.graph, sources)).id};
    return {function, std::move(place), std::move(sources)};
}

bool Field::is_uniform() const { return function_.graph[function_.outputs[0]].op == Op::constant; }

bool Field::has_sources() const {
    return std::ranges::any_of(sources_, [](const Source& source) { return source != nullptr; });
}

double Field::at(const Point& point_mm) const { return evaluate(function_, point_mm)[0]; }

double Field::at(const Site& site) const {
    std::vector<double> inputs(site.position_mm.begin(), site.position_mm.end());
    for (const Source& source : sources_) inputs.push_back(source ? source(site) : 0);
    return evaluate(function_, inputs)[0];
}

std::vector<double> Field::at(std::span<const Site> sites) const {
    if (is_uniform()) return std::vector(sites.size(), at(Point{}));
    return std::move(outputs_at(function_, sources_, sites)[0]);
}

void Field::refuse_unless_finite(std::span<const double> values, std::span<const Site> sites) const {
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (std::isfinite(values[index])) continue;
        throw InputError(
            place_,
            "the expression is {} at {}. Guard the division, root, logarithm or missing data with if().",
            std::isnan(values[index]) ? "not a number" : "infinite", format_point(sites[index].position_mm));
    }
}

std::vector<double> Field::finite_at(std::span<const Site> sites) const {
    std::vector<double> values = at(sites);
    refuse_unless_finite(values, sites);
    return values;
}

std::vector<std::vector<double>> Field::all_finite_at(std::span<const Field> fields,
                                                      std::span<const Site> sites) {
    Function function;
    std::vector<Source> sources;
    for (const Expr value : merge(fields, function.graph, sources)) function.outputs.push_back(value.id);
    std::vector<std::vector<double>> values = outputs_at(share_subexpressions(function), sources, sites);
    for (std::size_t index = 0; index < fields.size(); ++index)
        fields[index].refuse_unless_finite(values[index], sites);
    return values;
}

Field Field::transformed(const std::function<Expr(Expr)>& formula) const {
    Function function = function_;
    function.outputs[0] = formula(function.graph.at(function.outputs[0])).id;
    return {function, place_, sources_};
}

Field Field::moved(const std::function<Site(const Site&)>& other) const {
    std::vector<Source> sources;
    sources.reserve(first_source + sources_.size());
    for (int axis = 0; axis < first_source; ++axis)
        sources.emplace_back([=](const Site& site) { return other(site).position_mm[axis]; });
    for (const Source& source : sources_)
        sources.emplace_back([=](const Site& site) { return source(other(site)); });
    Function function;
    function.outputs = {substitute(function_.graph, function_.outputs[0], function.graph, [&](int input) {
                            return function.graph.input(first_source + input);
                        }).id};
    return {function, place_, std::move(sources)};
}

Field Field::scaled(double factor, double offset) const {
    return transformed([&](Expr value) { return value * factor + offset; });
}

}  // namespace tecido
