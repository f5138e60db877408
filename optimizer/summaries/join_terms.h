#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "optimizer/rewrites/editing.h"

// A join's conditions, as a row of one input, the outer, sees the rows of the other, the inner.
namespace sqlc::summaries {

using namespace rewrites;

// The operand of casts that keep different values apart, and in their order.
const Expr& without_exact_casts(const Expr& expr);

// `inner <kind> outer`, each over its own input.
struct Comparison {
  ExprKind kind;
  ExprPtr inner;
  ExprPtr outer;

  static std::optional<Comparison> of(const Expr& condition, const ColumnSet& outer_columns);

  bool is_strict() const { return kind == ExprKind::kLess || kind == ExprKind::kGreater; }
  bool wants_small() const { return kind == ExprKind::kLess || kind == ExprKind::kLessEqual; }
  bool wants_large() const { return kind == ExprKind::kGreater || kind == ExprKind::kGreaterEqual; }
  // The same test of another inner value.
  ExprPtr applied_to(ExprPtr value) const {
    return make_condition(kind, {std::move(value), outer});
  }
};

// One comparison, and those that break its ties: `i.a < o.a OR (i.a = o.a AND i.b <= o.b)` is
// `i.a < o.a` and then `i.b <= o.b`.
using Inequality = std::vector<Comparison>;

struct JoinTerms {
  struct Bounds {
    Comparison upper;  // It wants small inner values.
    Comparison lower;
  };

  std::vector<Comparison> keys;  // `=` and `<=>`.
  std::vector<Inequality> inequalities;
  std::vector<Comparison> differences;  // `<>`.
  std::vector<ExprPtr> on_outer;
  std::vector<ExprPtr> on_inner;

  // Nothing if a conjunct is of no such kind, or may not be computed for rows without a partner.
  static std::optional<JoinTerms> of(std::span<const ExprPtr> conjuncts,
                                     const ColumnSet& outer_columns);

  // Between the inputs, that is.
  bool has_only_keys() const { return inequalities.empty() && differences.empty(); }
  // Removes a comparison that the extremes of the inner values decide, if there is one.
  std::optional<Comparison> take_simple_test();
  // Nothing unless the inequalities are two plain ones in opposite directions, with no difference.
  std::optional<Bounds> two_bounds() const;
};

}  // namespace sqlc::summaries
