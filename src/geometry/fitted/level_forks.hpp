#pragma once

// Ways to take a level apart into smoother ones, each of which has a single surface as its zero.

#include <optional>

#include "expr/graph.hpp"

namespace tecido {

/// A value as the least, the greatest or one of two others; or a sign as the product of two.
struct Fork {
    Op op;
    Expr first;
    Expr second;
    std::optional<Expr> condition;
};

/// At a `min`, `max`, `abs`, `if` or `atan2` that is reached through sums and constant factors, or at a
/// product.
std::optional<Fork> find_fork(Expr level);

/// The innermost `floor` that is reached likewise.
std::optional<Expr> find_floor(Expr level);

/// The level with one of its nodes replaced, and with what then is constant worked out.
Expr replace_in(Expr level, Expr old, Expr replacement);

/// A level of the same sign, for one that compares an angle, a square or a wave with a constant. A wave needs
/// a `floor` that `has_few_values`.
std::optional<Expr> restate(Expr level, const std::function<bool(Expr)>& has_few_values);

}  // namespace tecido
