#include "optimizer/physical/top_bounds.h"

#include <algorithm>

#include "frontend/logical/join_types.h"
#include "optimizer/physical/subplan.h"

namespace sqlc::physical {
namespace {

// The scan that gives a column its values, if dropping a row there drops only rows with that value.
Scan* scan_of(Node& node, ColumnId column) {
  if (!contains(node.outputs, column)) return nullptr;
  if (auto* scan = node.as<Scan>()) return scan;
  const auto* join = node.as<Join>();
  const bool passes = node.as<Filter>() || node.as<Project>() || (join && !pads_left(join->type));
  return passes ? scan_of(*node.inputs[0], column) : nullptr;
}

// Whether the scan's kernels and the sort see the same numbers, in the same order.
bool is_seen_as_number(const ValueFacts& key, const Column* stored) {
  if (!key.type.is_text()) return key.type.is_real() || key.range.width() <= 8;
  return stored != nullptr && key.strings && key.strings == stored->strings && key.strings->ordered;
}

void add_bound(Sort& sort, Node& input) {
  if (!sort.top || sort.per_partition || sort.keys.empty()) return;
  const logical::SortKey& key = sort.keys.front();
  Scan* scan = scan_of(input, key.column);
  if (scan == nullptr) return;
  const size_t column = find_column(*scan, key.column).value();
  if (!is_seen_as_number(input.facts.at(key.column), stored_column(*scan, column))) return;
  scan->top_key = key;
  scan->top_has_one_key = sort.keys.size() == 1;
  sort.bounds_scan = true;
}

}  // namespace

void add_top_bounds(Node& root, const Settings& settings) {
  if (!settings.allows(Optimization::kRuntimeFilters)) return;
  if (auto* sort = root.as<Sort>()) add_bound(*sort, *root.inputs[0]);
  for (const NodePtr& input : root.inputs) add_top_bounds(*input, settings);
}

}  // namespace sqlc::physical
