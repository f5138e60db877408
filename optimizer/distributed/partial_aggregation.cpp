#include "optimizer/distributed/partial_aggregation.h"

#include <algorithm>

#include "optimizer/rewrites/partial_aggregates.h"

namespace sqlc::distributed {

using logical::AggregateCall;

std::optional<logical::Aggregate> split_off_partial(logical::Aggregate& whole,
                                                    logical::ColumnTable& columns) {
  // Without keys, a share that has no rows gives a result too.
  const auto merges =
      whole.keys.empty() ? rewrites::can_merge_any_parts : rewrites::can_merge_parts;
  if (!std::ranges::all_of(whole.calls, merges)) return std::nullopt;

  logical::Aggregate partial{.keys = whole.keys, .span = whole.span};
  for (AggregateCall& call : whole.calls) {
    AggregateCall& part = partial.calls.emplace_back(rewrites::split_in_two(call, columns));
    // A share may have so many rows that its sum overflows even a DECIMAL that the total fits.
    const Type type = columns[part.result].type;
    if (part.function->kind != AggregateKind::kSum || !type.is_decimal()) continue;
    part.result = columns.add({.type = Type::decimal(kMaxDecimalDigits, type.scale())});
    call.args = {columns.reference(part.result)};
  }
  return partial;
}

}  // namespace sqlc::distributed
