// The first matches of an outer row in some order. The inner rows are numbered in that order, a
// sweep finds the least number among the matches, and the join gets that as a further key.

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/ranks.h"
#include "optimizer/rewrites/sharing.h"
#include "optimizer/summaries/calls.h"
#include "optimizer/summaries/kinds.h"
#include "optimizer/summaries/sides.h"
#include "optimizer/summaries/sweep.h"

namespace sqlc::summaries {
namespace {

// Whether each row's matches have consecutive numbers in the window's order.
bool matches_are_consecutive(const Sweep& sweep, const Window& ranking) {
  const Inequality& steps = sweep.end();
  return steps.size() == 1 && !ranking.order.empty() && steps[0].inner->is_column() &&
         steps[0].inner->column() == ranking.order[0].column;
}

// Numbers the inner rows of each key.
ExprPtr number_rows(NodePtr& inner, const JoinTerms& terms, std::vector<SortKey> order,
                    WindowKind kind, Query& query) {
  const ColumnId number = query.columns.add({.name = "place", .type = TypeId::kInt});
  Window window{.order = std::move(order), .calls = {{.result = number, .kind = kind}}};
  std::vector<Assignment> computed;
  for (const Comparison& key : terms.keys)
    window.partition.push_back(as_column(key.inner, computed, query.columns));
  add_filter(inner, terms.on_inner);
  add_map(inner, std::move(computed));
  add_operator(inner, std::move(window));
  return query.columns.reference(number);
}

// Keeps the join from returning more than the first matches of each outer row. The window above
// still ranks those: a partition may have several outer rows, but no later match of one is among
// its first.
bool join_first_matches(NodePtr& node, size_t outer_input, const Window& ranking, TopRanks top,
                        Query& query) {
  Join& join = *node->as<Join>();
  if (!can_be_outer(join.type, outer_input)) return false;
  const Sides sides(*node, outer_input);
  const auto is_inner = [&](const SortKey& key) {
    return sides.inner_columns.contains(key.column);
  };
  const auto is_outer = [&](ColumnId column) { return sides.outer_columns.contains(column); };
  if (!sides.terms || !std::ranges::all_of(ranking.order, is_inner) ||
      !std::ranges::all_of(ranking.partition, is_outer)) {
    return false;
  }
  const JoinTerms& terms = *sides.terms;
  const std::optional<Sweep> sweep = Sweep::of(terms);
  const bool can_sweep = sweep && (top.count == 1 || matches_are_consecutive(*sweep, ranking));
  if (!terms.has_only_keys() && !can_sweep) return false;

  const ExprPtr number = number_rows(sides.inner, terms, ranking.order, top.kind, query);
  const ExprPtr count = make_integer(number->type, top.count);
  const double rows = sides.outer->estimated_rows * static_cast<double>(top.count);
  node->estimated_rows = join.estimated_pairs = rows;
  if (!sweep) {  // All rows of the key match.
    add_filter(sides.inner, {make_condition(ExprKind::kLessEqual, {number, count})});
    return true;
  }

  NodePtr with = share_rows(sides.inner, "numbered", query);
  Calls calls;
  const ExprPtr first = add_call(calls, AggregateKind::kMin, {number}, query.columns);
  sides.outer = sweep->plan_on_copy(std::move(sides.outer), *sides.inner, calls, query);

  std::vector<ExprPtr> is_early = {make_condition(ExprKind::kEqual, {number, first})};
  if (top.count > 1) {
    const ExprPtr end = make_expr(ExprKind::kAdd, number->type, {first, count});
    is_early = {make_condition(ExprKind::kGreaterEqual, {number, first}),
                make_condition(ExprKind::kLess, {number, end})};
  }
  join.conjuncts.insert_range(join.conjuncts.begin(), is_early);
  enclose(node, std::move(with));
  return true;
}

}  // namespace

void summarize_first_matches(NodePtr& node, Query& query) {
  const std::optional<TopRanks> top = top_ranks(*node);
  if (!top) return;
  const Window& ranking = *node->inputs[0]->as<Window>();
  NodePtr& join = below_maps(node->inputs[0]->inputs[0]);
  if (has_many_pairs(*join, 1 / static_cast<double>(top->count)) &&
      (join_first_matches(join, 0, ranking, *top, query) ||
       join_first_matches(join, 1, ranking, *top, query))) {
    limit_estimates(*node, *join);
  }
}

}  // namespace sqlc::summaries
