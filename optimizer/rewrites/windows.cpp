#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/sharing.h"

namespace sqlc::rewrites {
namespace {

bool aggregates_whole_partitions(const Window& window) {
  return window.order.empty() && std::ranges::all_of(window.calls, [](const WindowCall& call) {
           const auto& [unit, start, end] = call.frame;
           return call.kind == WindowKind::kAggregate && !call.ignore_nulls &&
                  (unit == WindowFrame::Unit::kRange || (!start.rows && !end.rows));
         });
}

void join_with_groups(NodePtr& node, Query& query) {
  const Window& window = *node->as<Window>();
  Renaming to_copy;
  NodePtr copy = clone(*node->inputs[0], query, to_copy);
  const auto in_copy = [&](ColumnId id) { return query.columns.reference(renamed(id, to_copy)); };

  Aggregate groups;
  Join join;
  for (const ColumnId key : window.partition) {
    if (std::ranges::contains(groups.keys, renamed(key, to_copy))) continue;
    groups.keys.push_back(renamed(key, to_copy));
    join.conjuncts.push_back(
        make_condition(ExprKind::kNotDistinct, {query.columns.reference(key), in_copy(key)}));
  }
  for (const WindowCall& call : window.calls) {
    groups.calls.push_back({.result = call.result,
                            .function = call.aggregate,
                            .args = {std::from_range, call.args | std::views::transform(in_copy)},
                            .filter = call.filter ? in_copy(*call.filter) : nullptr,
                            .span = call.span});
  }
  node = make_node(std::move(join), std::move(node->inputs[0]),
                   make_node(std::move(groups), std::move(copy)));
}

}  // namespace

void join_windows_with_groups(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    const auto* window = node->as<Window>();
    if (window != nullptr && aggregates_whole_partitions(*window) &&
        is_worth_scanning_twice(*node->inputs[0], /*from_files=*/true) &&
        free_columns(*node).empty()) {
      join_with_groups(node, query);
    }
  });
}

}  // namespace sqlc::rewrites
