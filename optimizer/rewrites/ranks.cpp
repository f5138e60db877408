#include "optimizer/rewrites/ranks.h"

#include <algorithm>

#include "optimizer/rewrites/restriction.h"

namespace sqlc::rewrites {

using namespace logical;

std::optional<TopRanks> top_ranks(const Node& filter) {
  constexpr Int128 kMostRanks = 100'000;
  const auto* window = filter.as<Filter>() ? filter.inputs[0]->as<Window>() : nullptr;
  const auto ignores_later_rows = [](const WindowCall& call) {
    return call.kind == WindowKind::kRowNumber || call.kind == WindowKind::kRank ||
           call.kind == WindowKind::kDenseRank;
  };
  if (window == nullptr || !std::ranges::all_of(window->calls, ignores_later_rows))
    return std::nullopt;
  for (const ExprPtr& conjunct : filter.as<Filter>()->conjuncts) {
    const std::optional<Restriction> limit = Restriction::of(*conjunct);
    if (!limit || !limit->bounds_above() || !limit->subject->is_column()) continue;
    const auto call =
        std::ranges::find(window->calls, limit->subject->column(), &WindowCall::result);
    if (call == window->calls.end()) continue;
    const Int128 count =
        limit->values.back().as_integer() - (limit->kind == ExprKind::kLess ? 1 : 0);
    if (count >= 1 && count <= kMostRanks)
      return TopRanks{call->kind, static_cast<uint64_t>(count)};
  }
  return std::nullopt;
}

}  // namespace sqlc::rewrites
