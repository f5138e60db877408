#include "optimizer/summaries/sides.h"

#include <algorithm>
#include <utility>

namespace sqlc::summaries {
namespace {

// Trying fewer pairs takes no longer than compiling the longer plan.
constexpr double kLeastPairs = 1e6;
// Sorting or grouping a row costs about as much as trying this many pairs.
constexpr double kPairsPerRow = 32;

}  // namespace

bool has_many_pairs(const Node& node, double share) {
  const auto* join = node.as<Join>();
  if (join == nullptr) return false;
  const double rows = node.inputs[0]->estimated_rows + node.inputs[1]->estimated_rows;
  return join->estimated_pairs >= kLeastPairs &&
         join->estimated_pairs * share >= kPairsPerRow * rows && !is_steered(node);
}

bool can_be_outer(JoinType type, size_t input) {
  return type == JoinType::kInner ||
         type == (input == 0 ? JoinType::kLeftOuter : JoinType::kRightOuter);
}

NodePtr& below_maps(NodePtr& node) { return node->as<Map>() ? below_maps(node->inputs[0]) : node; }

ExprPtr add_call(std::vector<AggregateCall>& calls, AggregateKind kind, std::vector<ExprPtr> args,
                 ColumnTable& columns) {
  const Type type = kind == AggregateKind::kCount ? Type(TypeId::kBigInt) : args.front()->type;
  calls.push_back({columns.add({.type = type}), &builtin_aggregate(kind), std::move(args)});
  return columns.reference(calls.back().result);
}

ExprPtr test_extremes(const Comparison& test, std::vector<AggregateCall>& calls,
                      ColumnTable& columns) {
  std::vector<ExprPtr> tests;
  if (!test.wants_large())
    tests.push_back(test.applied_to(add_call(calls, AggregateKind::kMin, {test.inner}, columns)));
  if (!test.wants_small())
    tests.push_back(test.applied_to(add_call(calls, AggregateKind::kMax, {test.inner}, columns)));
  return make_or(std::move(tests));
}

void limit_estimates(Node& top, const Node& bottom) {
  for (Node* node = &top; node != &bottom; node = node->inputs[0].get())
    node->estimated_rows = std::min(node->estimated_rows, bottom.estimated_rows);
}

std::vector<ExprPtr> renew_results(std::vector<AggregateCall>& calls, ColumnTable& columns) {
  std::vector<ExprPtr> results;
  for (AggregateCall& call : calls) {
    call.result = columns.add(columns[call.result]);
    results.push_back(columns.reference(call.result));
  }
  return results;
}

ExprPtr is_positive(const ExprPtr& count) {
  return make_condition(ExprKind::kGreater, {count, make_integer(count->type, 0)});
}

void group_by_keys(Node& join, const Sides& sides, Aggregate groups,
                   std::vector<Assignment> computed, ColumnTable& columns) {
  const JoinTerms& terms = sides.terms.value();
  Join& op = *join.as<Join>();
  const double inner_rows = sides.inner->estimated_rows;
  const double key_values = sides.outer->estimated_rows * inner_rows / op.estimated_pairs;
  op.conjuncts.clear();
  for (const Comparison& key : terms.keys) {
    const ColumnId column = as_column(key.inner, computed, columns);
    if (!std::ranges::contains(groups.keys, column)) groups.keys.push_back(column);
    op.conjuncts.push_back(key.applied_to(columns.reference(column)));
  }
  op.conjuncts.append_range(terms.on_outer);
  add_filter(sides.inner, terms.on_inner);
  add_map(sides.inner, std::move(computed));
  add_operator(sides.inner, std::move(groups));
  sides.inner->estimated_rows = std::min(std::max(key_values, 1.0), inner_rows);
}

}  // namespace sqlc::summaries
