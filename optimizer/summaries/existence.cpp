// Whether an outer row has a match. The least or the greatest inner value of its key decides one
// comparison: `EXISTS (... i.k = o.k AND i.t > o.t)` asks whether `max(i.t) > o.t` in the group of
// `o.k`. With a second comparison, a sweep along that one keeps the extremes.

#include <utility>

#include "optimizer/rewrites/failures.h"
#include "optimizer/summaries/calls.h"
#include "optimizer/summaries/kinds.h"
#include "optimizer/summaries/sides.h"
#include "optimizer/summaries/sweep.h"

namespace sqlc::summaries {
namespace {

// The comparison of `x < ANY (...)` and the like. That of IN is a key already.
std::optional<Comparison> quantified_test(const Expr& mark_test, const Sides& sides) {
  const std::optional<Comparison> test = Comparison::of(mark_test, sides.outer_columns);
  const bool is_equality =
      mark_test.kind == ExprKind::kEqual || mark_test.kind == ExprKind::kNotDistinct;
  return !is_equality && is_harmless_but_for_overflow(mark_test) ? test : std::nullopt;
}

void join_with_extremes(Node& node, const Sides& sides, const Comparison& test,
                        ColumnTable& columns) {
  Join& join = *node.as<Join>();
  Aggregate groups;
  std::vector<Assignment> computed;
  const ExprPtr passes = test_extremes(test, groups.calls, columns);
  // An extreme skips NULLs, which make the mark unknown, so those rows are a group of their own.
  if (join.mark_test) {
    groups.keys.push_back(
        as_column(make_condition(ExprKind::kIsNull, {test.inner}), computed, columns));
  }
  group_inner_by_keys(node, sides, std::move(groups), std::move(computed), columns);
  if (join.mark_test) {
    join.mark_test = passes;
  } else {
    join.conjuncts.push_back(passes);
  }
  join.estimated_pairs = sides.outer->estimated_rows;
  if (!returns_left(join.type)) swap_inputs(node);
}

}  // namespace

void summarize_existence(NodePtr& node, Query& query) {
  const auto* join = node->as<Join>();
  if (join == nullptr || (returns_left(join->type) && returns_right(join->type)) ||
      !has_many_pairs(*node))
    return;
  const Sides sides(*node, returns_left(join->type) ? 0 : 1);
  // A join's own sorted ranges serve a bound from each side.
  if (!sides.terms || sides.terms->two_bounds()) return;
  JoinTerms rest = *sides.terms;
  const std::optional<Comparison> test =
      join->mark_test ? quantified_test(*join->mark_test, sides) : rest.take_simple_test();
  if (test && rest.has_only_keys()) return join_with_extremes(*node, sides, *test, query.columns);
  if (join->mark_test) return;

  const std::optional<Sweep> sweep = Sweep::of(std::move(rest));
  if (!sweep) return;
  Calls calls;
  const ExprPtr found =
      test ? make_condition(ExprKind::kCoalesce,
                            {test_extremes(*test, calls, query.columns), make_boolean(false)})
           : is_positive(add_call(calls, AggregateKind::kCount, {}, query.columns));
  const Join written = *join;
  const double rows = node->estimated_rows;
  node = sweep->plan(std::move(sides.outer), std::move(sides.inner), calls, query);
  apply_match_test(node, written, found);
  node->estimated_rows = rows;
}

}  // namespace sqlc::summaries
