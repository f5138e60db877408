// Aggregations without keys over a whole table, whose calls do better with scans of their own.

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/sharing.h"

namespace sqlc::rewrites {
namespace {

constexpr size_t kMostScans = 16;
// Fewer are read in less time than a top-N takes to compile.
constexpr double kLeastRowsToSkip = 500'000;

bool totals_whole_table(const Node& node) {
  const auto* scan = node.as<Aggregate>() ? node.inputs[0]->as<Scan>() : nullptr;
  return scan != nullptr && node.as<Aggregate>()->keys.empty() &&
         is_worth_scanning_by_columns(*scan);
}

// Replaces the aggregation by a join of single rows, one for each part of its calls. `prepare` may
// change the input of a part.
void scan_for_each_part(NodePtr& node, std::vector<Aggregate> parts, Query& query,
                        absl::FunctionRef<void(Node&, size_t part)> prepare) {
  const NodePtr scan = std::move(node->inputs[0]);
  node = nullptr;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (parts[part].calls.empty()) continue;
    Renaming to_copy;
    NodePtr total = make_node(std::move(parts[part]), clone(*scan, query, to_copy));
    rename_reads(*total, to_copy);
    prepare(*total, part);
    if (node) {
      add_join(node, Join{}, std::move(total));
    } else {
      node = std::move(total);
    }
  }
}

// Each aggregation reads only its own columns and gets its own best table, where one for
// `count(DISTINCT a), count(DISTINCT b)` would have wide rows.
void split_by_distinct_argument(NodePtr& node, Query& query) {
  absl::flat_hash_map<ExprPtr, size_t, ByStructure, ByStructure> by_input;
  std::vector<Aggregate> parts(1);
  for (const AggregateCall& call : node->as<Aggregate>()->calls) {
    size_t part = 0;  // The plain calls go with the first argument.
    if (call.distinct)
      part = by_input.try_emplace(input_of(call.filter, call.args), by_input.size()).first->second;
    if (part == parts.size()) parts.emplace_back();
    parts[part].calls.push_back(call);
  }
  if (parts.size() > 1 && parts.size() <= kMostScans)
    scan_for_each_part(node, std::move(parts), query, [](Node&, size_t) {});
}

// Of a column whose zones or row groups have bounds that a top-N can skip them by.
bool is_extreme(const AggregateCall& call) {
  const AggregateKind kind = call.function->kind;
  if ((kind != AggregateKind::kMin && kind != AggregateKind::kMax) || call.filter) return false;
  const Expr& value = *call.args.front();
  return value.is_column() && !value.type.is_text() && value.type.width() <= 8;
}

// `min(a)` reads only the first row by `a`. The other calls keep the scan, unless they read
// columns, which would then take most of the time anyway.
void split_off_extremes(NodePtr& node, Query& query) {
  std::vector<Aggregate> parts(1);
  for (const AggregateCall& call : node->as<Aggregate>()->calls) {
    if (!is_extreme(call) && !columns_of(*input_of(call.filter, call.args)).empty()) return;
    (is_extreme(call) ? parts.emplace_back() : parts.front()).calls.push_back(call);
  }
  if (parts.size() == 1 || parts.size() > kMostScans) return;
  scan_for_each_part(node, std::move(parts), query, [](Node& total, size_t part) {
    if (part == 0) return;
    const AggregateCall& call = total.as<Aggregate>()->calls.front();
    const SortKey best_first{.column = call.args.front()->column(),
                             .descending = call.function->kind == AggregateKind::kMax,
                             .nulls_first = false};
    add_operator(total.inputs[0], Sort{{best_first}});
    add_operator(total.inputs[0], Limit{.count = 1});
  });
}

}  // namespace

void scan_for_each_distinct_argument(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (totals_whole_table(*node)) split_by_distinct_argument(node, query);
  });
}

void find_extremes_by_top_n(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (totals_whole_table(*node) &&
        node->inputs[0]->as<Scan>()->table->estimated_rows() >= kLeastRowsToSkip) {
      split_off_extremes(node, query);
    }
  });
}

}  // namespace sqlc::rewrites
