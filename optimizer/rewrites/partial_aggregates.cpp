#include "optimizer/rewrites/partial_aggregates.h"

#include <utility>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {

std::vector<AggregateCall> split_off_calls(Node& node, PartialRows rows, ColumnTable& columns) {
  std::vector<AggregateCall> parts;
  Map results;
  for (AggregateCall& call : node.as<Aggregate>()->calls) {
    const AggregateKind kind = call.function->kind;
    const Type type = columns[call.result].type;
    const bool widens = kind == AggregateKind::kSum && call.args[0]->type.id() == TypeId::kBigInt;
    AggregateCall& part = parts.emplace_back(call);
    part.result = columns.add({.type = widens ? Type::decimal(kMaxDecimalDigits, 0) : type});

    ExprPtr value = columns.reference(part.result);
    if (kind == AggregateKind::kCount) {
      call.function = &builtin_aggregate(AggregateKind::kSum);
      const ExprPtr if_padded = make_integer(type, call.args.empty() ? 1 : 0);
      if (rows.padded) value = make_expr(ExprKind::kCoalesce, type, {value, if_padded});
    }
    call.args = {value};
    call.filter = nullptr;
    results.assignments.push_back(
        {call.result,
         value->type == type ? value : make_expr(ExprKind::kCast, type, {value}, call.span)});
  }
  if (rows.complete) node.op = std::move(results);
  return parts;
}

}  // namespace sqlc::rewrites
