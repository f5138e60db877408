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

namespace {

// The second scan pays only for a large input, of which the bounds keep a small part.
constexpr double kLeastRows = 500'000;
constexpr double kLeastRowsPerGroup = 16;
constexpr size_t kLeastWidening = 2;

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

// One row for each partition, with a value of the first sort key that none of its top rows is worse
// than. The partition's values are cut into groups by their hash. The kth best of the groups' best
// values has k - 1 different ones before it, so it is such a bound. Fewer than k groups give no
// row.
NodePtr find_bounds(NodePtr rows, const std::vector<ColumnId>& partition, SortKey order,
                    TopRanks top, double partitions, ColumnTable& columns) {
  const AggregateKind best = order.descending ? AggregateKind::kMax : AggregateKind::kMin;
  const auto keep_best = [&](std::vector<ColumnId> keys, const ExprPtr& value, double groups) {
    const ColumnId bound = columns.add({.name = "bound", .type = value->type});
    add_operator(rows, Aggregate{std::move(keys), {{bound, &builtin_aggregate(best), {value}}}});
    rows->estimated_rows = groups;
    return bound;
  };
  ExprPtr value = columns.reference(order.column);
  if (top.count > 1) {
    // Half of the remainders are negative.
    const ExprPtr divisor = make_integer(TypeId::kInt, groups_for(top) / 2);
    const ExprPtr group =
        typing::operation(ExprKind::kRemainder, {typing::call("hash", {value}, {}), divisor}, {});
    std::vector<Assignment> computed;
    std::vector<ColumnId> keys = partition;
    keys.push_back(as_column(group, computed, columns));
    add_map(rows, std::move(computed));
    const ColumnId of_group =
        keep_best(std::move(keys), value, partitions * static_cast<double>(groups_for(top)));

    const ColumnId place = columns.add({.name = "place", .type = TypeId::kInt});
    add_operator(rows, Window{partition,
                              {{of_group, order.descending, /*nulls_first=*/false}},
                              {{.result = place, .kind = WindowKind::kDenseRank}}});
    add_filter(rows, {make_condition(ExprKind::kEqual, {columns.reference(place),
                                                        make_integer(TypeId::kInt, top.count)})});
    value = columns.reference(of_group);
  }
  keep_best(partition, value, partitions);
  return rows;
}

// Joins a window's input with the bounds of a copy of it, and drops the rows beyond them.
void filter_by_bound(Node& node, TopRanks top, double partitions, Query& query) {
  const Window& window = *node.as<Window>();
  const SortKey order = window.order.front();
  NodePtr& input = node.inputs[0];
  ColumnTable& columns = query.columns;
  Renaming to_copy;
  NodePtr copy = clone(*input, query, to_copy);

  Join join{.type = JoinType::kLeftOuter};
  std::vector<ColumnId> keys;
  for (const ColumnId key : window.partition) {
    if (std::ranges::contains(keys, to_copy.at(key))) continue;
    keys.push_back(to_copy.at(key));
    join.conjuncts.push_back(make_condition(
        ExprKind::kNotDistinct, {columns.reference(key), columns.reference(keys.back())}));
  }
  NodePtr bounds = find_bounds(std::move(copy), keys, {to_copy.at(order.column), order.descending},
                               top, partitions, columns);
  const ExprPtr bound = columns.reference(bounds->as<Aggregate>()->calls.front().result);
  add_join(input, std::move(join), std::move(bounds));

  const ExprPtr reaches =
      make_condition(order.descending ? ExprKind::kGreaterEqual : ExprKind::kLessEqual,
                     {columns.reference(order.column), bound});
  // A partition without a bound keeps all its rows.
  const ExprPtr if_null =
      order.nulls_first ? make_boolean(true) : make_condition(ExprKind::kIsNull, {bound});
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
    // A file's keys are decoded twice, which pays only if that spares enough other columns.
    const bool pays_on_files =
        output_columns(input).size() >= kLeastWidening * (window.partition.size() + 1);
    if (window.order.empty() || input.estimated_rows < kLeastRows ||
        !is_worth_scanning_twice(input, pays_on_files))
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

}  // namespace sqlc::rewrites
