#include "optimizer/summaries/calls.h"

#include <utility>

namespace sqlc::summaries {

ExprPtr add_call(Calls& calls, AggregateKind kind, std::vector<ExprPtr> args,
                 ColumnTable& columns) {
  const Type type = kind == AggregateKind::kCount ? Type(TypeId::kBigInt) : args.front()->type;
  calls.push_back({columns.add({.type = type}), &builtin_aggregate(kind), std::move(args)});
  return columns.reference(calls.back().result);
}

std::vector<ExprPtr> renew_results(Calls& calls, ColumnTable& columns) {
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

ExprPtr test_extremes(const Comparison& test, Calls& calls, ColumnTable& columns) {
  std::vector<ExprPtr> tests;
  if (!test.wants_large())
    tests.push_back(test.applied_to(add_call(calls, AggregateKind::kMin, {test.inner}, columns)));
  if (!test.wants_small())
    tests.push_back(test.applied_to(add_call(calls, AggregateKind::kMax, {test.inner}, columns)));
  return make_or(std::move(tests));
}

}  // namespace sqlc::summaries
