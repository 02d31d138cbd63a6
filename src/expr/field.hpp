#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "expr/graph.hpp"

namespace tecido {

/// A position in mm.
using Point = std::array<double, 3>;

/// "(1.5, 0.2, 0) mm"
std::string format_point(const Point& point_mm);

/// Somewhere in a domain: a node or an element, each by its number in the user's order, or just a point.
struct Site {
    Point position_mm = {};
    std::int64_t node = -1;
    int element = -1;
};

/// Values that no formula gives, such as a mesh's own data. It is called from several threads at once.
using Source = std::function<double(const Site&)>;

/// A value that may vary in space: a function of x, y and z in mm, and of some sources.
class Field {
public:
    /// A function's inputs are x, y, z and then the sources.
    static constexpr int first_source = 3;

    Field(double value = 0, Place place = {});
    Field(const Function& function, Place place, std::vector<Source> sources = {});
    static Field from_source(Source source, Place place);
    /// A formula of several fields.
    static Field combine(std::span<const Field> fields,
                         const std::function<Expr(std::span<const Expr>)>& formula, Place place);

    [[nodiscard]] bool is_uniform() const;
    [[nodiscard]] bool has_sources() const;
    /// With any sources taken as 0.
    [[nodiscard]] double at(const Point& point_mm) const;
    [[nodiscard]] double at(const Site& site) const;
    [[nodiscard]] std::vector<double> at(std::span<const Site> sites) const;
    /// The values, with any that is not finite refused by its position.
    [[nodiscard]] std::vector<double> finite_at(std::span<const Site> sites) const;

    /// Those of several fields, which work out only once what they share.
    static std::vector<std::vector<double>> all_finite_at(std::span<const Field> fields,
                                                          std::span<const Site> sites);

    /// A formula applied to this field.
    [[nodiscard]] Field transformed(const std::function<Expr(Expr)>& formula) const;
    /// With the value, at each site, of another site.
    [[nodiscard]] Field moved(const std::function<Site(const Site&)>& other) const;
    /// `*this * factor + offset`
    [[nodiscard]] Field scaled(double factor, double offset = 0) const;
    [[nodiscard]] const Function& function() const { return function_; }
    /// Null where the function does not use one.
    [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
    [[nodiscard]] const Place& place() const { return place_; }

private:
    /// Writes some fields into one graph, and appends their sources.
    static std::vector<Expr> merge(std::span<const Field> fields, Graph& graph, std::vector<Source>& sources);
    void refuse_unless_finite(std::span<const double> values, std::span<const Site> sites) const;

    Function function_;
    Place place_;
    std::vector<Source> sources_;
};

}  // namespace tecido
