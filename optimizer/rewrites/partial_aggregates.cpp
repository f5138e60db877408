#include "optimizer/rewrites/partial_aggregates.h"

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {

bool can_merge_parts(const AggregateCall& call) {
  const AggregateKind kind = call.function->kind;
  return kind != AggregateKind::kCalled && !(kind == AggregateKind::kAnyValue && call.filter);
}

// An empty part would offer any_value a NULL that no row has.
bool can_merge_any_parts(const AggregateCall& call) {
  return can_merge_parts(call) && call.function->kind != AggregateKind::kAnyValue;
}

bool may_see_unmatched_rows(const AggregateCall& call, const Failures& failures) {
  const auto is_harmless = [&](const ExprPtr& expr) { return failures.is_harmless(expr); };
  return std::ranges::all_of(call.args, is_harmless) &&
         (!call.filter || is_harmless(call.filter)) &&
         (call.function->kind != AggregateKind::kSum || !failures.possible_in_sum(call.args[0]));
}

AggregateCall split_in_two(AggregateCall& call, ColumnTable& columns) {
  const AggregateKind kind = call.function->kind;
  const Type type = columns[call.result].type;
  // The sum of a part may overflow BIGINT where that of the whole does not.
  const bool widens = kind == AggregateKind::kSum && type == TypeId::kBigInt &&
                      call.args[0]->type.width() >= type.width();
  AggregateCall part = call;
  part.result = columns.add({.type = widens ? Type::decimal(kMaxDecimalDigits, 0) : type});
  call.args = {columns.reference(part.result)};
  call.filter = nullptr;
  if (kind == AggregateKind::kCount) call.function = &builtin_aggregate(AggregateKind::kSum);
  return part;
}

std::vector<AggregateCall> split_off_calls(Node& node, PartialRows rows, ColumnTable& columns) {
  std::vector<AggregateCall> parts;
  Map results;
  for (AggregateCall& call : node.as<Aggregate>()->calls) {
    const AggregateCall& part = parts.emplace_back(split_in_two(call, columns));
    const Type type = columns[call.result].type;
    ExprPtr& value = call.args.front();
    if (rows.padded && part.function->kind == AggregateKind::kCount) {
      const ExprPtr if_padded = make_integer(type, part.args.empty() ? 1 : 0);
      value = make_expr(ExprKind::kCoalesce, type, {value, if_padded});
    }
    results.assignments.push_back(
        {call.result,
         value->type == type ? value : make_expr(ExprKind::kCast, type, {value}, call.span)});
  }
  if (rows.complete) node.op = std::move(results);
  return parts;
}

}  // namespace sqlc::rewrites
