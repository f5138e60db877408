#include "optimizer/rewrites/ranks.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "optimizer/analysis/scanned_column.h"
#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/restriction.h"
#include "optimizer/rewrites/sharing.h"
#include "runtime/functions/typing.h"

namespace sqlc::rewrites {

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

namespace sqlc {
namespace {

using namespace rewrites;

constexpr double kLeastRows = 500'000;
constexpr double kLeastRowsPerGroup = 16;

// The groups into which a partition's rows are cut. The more, the closer the bound.
uint64_t groups_for(TopRanks top) { return top.count == 1 ? 1 : std::bit_ceil(2 * top.count); }

std::optional<double> estimated_partitions(const Window& window, const Node& input) {
  double partitions = 1;
  for (const ColumnId key : window.partition) {
    const std::optional<ScannedColumn> source = scanned_column(input, key);
    if (!source) return std::nullopt;
    partitions *= source->table->estimated_distinct(source->index);
  }
  return partitions;
}

// A partition's values are cut into groups by their hash. The kth best of the groups' best values
// has k - 1 different ones before it, so no worse value is among the first k.
void filter_by_bound(Node& node, TopRanks top, double partitions, Query& query) {
  const Window& window = *node.as<Window>();
  ColumnTable& columns = query.columns;
  const SortKey order = window.order.front();
  Renaming to_copy;
  NodePtr bounds = clone(*node.inputs[0], query, to_copy);
  const ExprPtr value = columns.reference(to_copy.at(order.column));
  const ColumnId bound = columns.add({.name = "bound", .type = value->type});

  Join join{.type = JoinType::kLeftOuter};
  std::vector<ColumnId> keys;
  for (const ColumnId key : window.partition) {
    if (std::ranges::contains(keys, to_copy.at(key))) continue;
    keys.push_back(to_copy.at(key));
    join.conjuncts.push_back(make_condition(
        ExprKind::kNotDistinct, {columns.reference(key), columns.reference(keys.back())}));
  }
  const AggregateKind best = order.descending ? AggregateKind::kMax : AggregateKind::kMin;
  Aggregate groups{keys, {{bound, &builtin_aggregate(best), {value}}}};
  const auto number = [](uint64_t n) { return make_literal(Value::integer(TypeId::kInt, n)); };
  if (top.count > 1) {
    std::vector<Assignment> computed;
    const ExprPtr hash = typing::call("hash", {value}, {});
    groups.keys.push_back(
        as_column(typing::operation(ExprKind::kRemainder, {hash, number(groups_for(top) / 2)}, {}),
                  computed, columns));
    add_map(bounds, std::move(computed));
  }
  add_operator(bounds, std::move(groups));
  bounds->estimated_rows = partitions * static_cast<double>(groups_for(top));
  if (top.count > 1) {
    const ColumnId place = columns.add({.name = "place", .type = TypeId::kInt});
    add_operator(bounds, Window{keys,
                                {{bound, order.descending, /*nulls_first=*/false}},
                                {{.result = place, .kind = WindowKind::kDenseRank}}});
    add_filter(bounds,
               {make_condition(ExprKind::kEqual, {columns.reference(place), number(top.count)})});
    add_operator(
        bounds,
        Aggregate{
            keys,
            {{columns.add(columns[bound]), &builtin_aggregate(best), {columns.reference(bound)}}}});
    bounds->estimated_rows = partitions;
  }
  const ExprPtr limit = columns.reference(bounds->as<Aggregate>()->calls.front().result);

  NodePtr& input = node.inputs[0];
  add_operator(input, std::move(join));
  input->inputs.push_back(std::move(bounds));
  const ExprPtr reaches =
      make_condition(order.descending ? ExprKind::kGreaterEqual : ExprKind::kLessEqual,
                     {columns.reference(order.column), limit});
  const ExprPtr if_null =
      order.nulls_first ? make_boolean(true) : make_condition(ExprKind::kIsNull, {limit});
  add_filter(input, {make_condition(ExprKind::kCoalesce, {reaches, if_null})});
  node.estimated_rows = input->estimated_rows = partitions * static_cast<double>(groups_for(top));
}

}  // namespace

void filter_before_ranking(logical::Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& filter) {
    const std::optional<TopRanks> top = top_ranks(*filter);
    if (!top) return;
    Node& node = *filter->inputs[0];
    const Window& window = *node.as<Window>();
    const Node& input = *node.inputs[0];
    if (window.order.empty() || input.estimated_rows < kLeastRows ||
        !is_worth_scanning_twice(input))
      return;
    const std::optional<double> partitions = estimated_partitions(window, input);
    // With few values of the first key, most rows tie with the bound.
    const auto first_key = scanned_column(input, window.order.front().column);
    const double least_rows = kLeastRowsPerGroup * static_cast<double>(groups_for(*top));
    if (!partitions || *partitions * least_rows > input.estimated_rows ||
        (first_key && first_key->table->estimated_distinct(first_key->index) < least_rows)) {
      return;
    }
    filter_by_bound(node, *top, *partitions, query);
    filter->estimated_rows = std::min(filter->estimated_rows, node.estimated_rows);
  });
}

}  // namespace sqlc
