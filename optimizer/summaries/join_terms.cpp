#include "optimizer/summaries/join_terms.h"

#include <algorithm>

#include "optimizer/rewrites/failures.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::summaries {
namespace {

constexpr size_t kMostTieBreakers = 8;

// The `x < y` of a field of two rows, which the binder spells as
// `WHEN NOT x <=> y THEN coalesce(x < y, x IS NULL)`.
std::optional<Comparison> as_field_test(const Expr& when, const ExprPtr& then,
                                        const ColumnSet& outer) {
  if (when.kind != ExprKind::kNot || when.args[0]->kind != ExprKind::kNotDistinct ||
      then->kind != ExprKind::kCoalesce || then->args.size() != 2 ||
      then->args[0]->kind != ExprKind::kLess) {
    return std::nullopt;
  }
  const Expr& less = *then->args[0];
  const std::optional<Comparison> same = Comparison::of(*when.args[0], outer);
  std::optional<Comparison> test = Comparison::of(less, outer);
  if (!same || !test || !same_expr(*same->inner, *test->inner) ||
      !same_expr(*same->outer, *test->outer) ||
      !same_expr(*then->args[1], *make_condition(ExprKind::kIsNull, {less.args[0]}))) {
    return std::nullopt;
  }
  return test;
}

// For `(i.a, i.b) < (o.a, o.b)`. In a row NULL is the least value, so each field is two steps that
// are never NULL: whether it has a value, and that value.
Inequality as_row_comparison(const Expr& cases, const ColumnSet& outer) {
  const size_t fields = cases.args.size() / 2;
  const Expr& if_equal = *cases.args.back();
  if (fields > kMostTieBreakers || !if_equal.is_literal() || if_equal.value().is_null()) return {};
  const auto has_value = [](const ExprPtr& x) { return make_condition(ExprKind::kIsNotNull, {x}); };
  const auto filled = [](const ExprPtr& x) {
    return make_expr(ExprKind::kCoalesce, x->type, {x, make_filler(x->type)});
  };
  Inequality steps;
  for (size_t field = 0; field < fields; ++field) {
    const auto test = as_field_test(*cases.args[2 * field], cases.args[2 * field + 1], outer);
    if (!test) return {};
    steps.push_back({test->kind, has_value(test->inner), has_value(test->outer)});
    steps.push_back({test->kind, filled(test->inner), filled(test->outer)});
  }
  if (is_true(if_equal))
    steps.back().kind = steps.back().wants_small() ? ExprKind::kLessEqual : ExprKind::kGreaterEqual;
  return steps;
}

// Empty if the condition is no inequality. An OR must have one strict comparison, whose operands
// all its other branches equate. What is left of those must be an inequality again.
Inequality as_inequality(const ExprPtr& condition, const ColumnSet& outer) {
  if (condition->kind == ExprKind::kCase) return as_row_comparison(*condition, outer);
  if (condition->kind != ExprKind::kOr) {
    const auto only = Comparison::of(*condition, outer);
    return only && (only->wants_small() || only->wants_large()) ? Inequality{*only} : Inequality{};
  }
  if (condition->args.size() > kMostTieBreakers) return {};
  std::vector<ExprPtr> ties = condition->args;
  const auto decisive = std::ranges::find_if(ties, [&](const ExprPtr& branch) {
    return Comparison::of(*branch, outer).transform(&Comparison::is_strict).value_or(false);
  });
  if (decisive == ties.end()) return {};
  const Comparison first = Comparison::of(**decisive, outer).value();
  ties.erase(decisive);

  const auto is_tie = [&](const ExprPtr& conjunct) {
    const auto found = Comparison::of(*conjunct, outer);
    return found && found->kind == ExprKind::kEqual && same_expr(*found->inner, *first.inner) &&
           same_expr(*found->outer, *first.outer);
  };
  for (ExprPtr& branch : ties) {
    std::vector<ExprPtr> conjuncts = conjuncts_of(branch);
    if (std::erase_if(conjuncts, is_tie) == 0) return {};
    branch = make_and(std::move(conjuncts));
  }
  Inequality steps = as_inequality(make_or(std::move(ties)), outer);
  if (!steps.empty()) steps.insert(steps.begin(), first);
  return steps;
}

bool is_exact_cast(const Expr& expr) {
  if (expr.kind != ExprKind::kCast || expr.null_on_error) return false;
  const Type from = expr.args[0]->type;
  const Type to = expr.type;
  return (from.is_exact_number() && to.is_exact_number() && from.scale() <= to.scale()) ||
         (from == TypeId::kDate && to == TypeId::kTimestamp);
}

// `i.m BETWEEN o.m - 5 AND o.m` compares in a wider DECIMAL at one end than at the other. If `wide`
// thus casts an operand of `narrow`, this makes `narrow` compare in the same type.
void widen_like(Comparison& narrow, const Comparison& wide) {
  const Type from = narrow.inner->type;
  const Type to = wide.inner->type;
  if (from == to || !from.is_exact_number() || !to.is_exact_number() || from.scale() > to.scale())
    return;
  const auto cast = [&](const ExprPtr& value) { return make_expr(ExprKind::kCast, to, {value}); };
  if (can_fail(*cast(make_column(ColumnId{}, from)))) return;
  for (const auto side : {&Comparison::inner, &Comparison::outer}) {
    if (same_expr(without_exact_casts(*(narrow.*side)), without_exact_casts(*(wide.*side)))) {
      narrow = {narrow.kind, cast(narrow.inner), cast(narrow.outer)};
      narrow.*side = wide.*side;
      return;
    }
  }
}

}  // namespace

const Expr& without_exact_casts(const Expr& expr) {
  const Expr* operand = &expr;
  while (is_exact_cast(*operand)) operand = operand->args[0].get();
  return *operand;
}

std::optional<Comparison> Comparison::of(const Expr& condition, const ColumnSet& outer_columns) {
  if (!condition.is_comparison()) return std::nullopt;
  // Its operands are told apart as those of an equality are.
  const auto sides =
      split_equality(*make_condition(ExprKind::kEqual, condition.args), outer_columns);
  if (!sides) return std::nullopt;
  const bool inner_is_first = sides->right == condition.args[0];
  return Comparison{inner_is_first ? condition.kind : mirrored(condition.kind), sides->right,
                    sides->left};
}

std::optional<JoinTerms> JoinTerms::of(std::span<const ExprPtr> conjuncts,
                                       const ColumnSet& outer_columns) {
  JoinTerms terms;
  for (const ExprPtr& conjunct : conjuncts) {
    if (!is_harmless_but_for_overflow(*conjunct)) return std::nullopt;
    if (reads_only(*conjunct, outer_columns)) {
      terms.on_outer.push_back(conjunct);
    } else if (!reads_any(*conjunct, outer_columns)) {
      terms.on_inner.push_back(conjunct);
    } else if (Inequality steps = as_inequality(conjunct, outer_columns); !steps.empty()) {
      terms.inequalities.push_back(std::move(steps));
    } else if (const auto other = Comparison::of(*conjunct, outer_columns)) {
      (other->kind == ExprKind::kNotEqual ? terms.differences : terms.keys).push_back(*other);
    } else {
      return std::nullopt;
    }
  }
  return terms;
}

std::optional<Comparison> JoinTerms::take_simple_test() {
  if (!differences.empty()) {
    Comparison test = std::move(differences.back());
    differences.pop_back();
    return test;
  }
  const auto simple = std::ranges::find(inequalities, 1U, &Inequality::size);
  if (simple == inequalities.end()) return std::nullopt;
  Comparison test = std::move(simple->front());
  inequalities.erase(simple);
  return test;
}

std::optional<JoinTerms::Bounds> JoinTerms::two_bounds() const {
  if (!differences.empty() || inequalities.size() != 2 || inequalities[0].size() > 1 ||
      inequalities[1].size() > 1) {
    return std::nullopt;
  }
  Comparison one = inequalities[0][0];
  Comparison other = inequalities[1][0];
  if (one.wants_small() == other.wants_small()) return std::nullopt;
  widen_like(one, other);
  widen_like(other, one);
  return one.wants_small() ? Bounds{one, other} : Bounds{other, one};
}

}  // namespace sqlc::summaries
