#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/pruning.h"
#include "runtime/base/overloaded.h"

namespace sqlc::rewrites {
namespace {

template <typename T>
void keep_positions(std::vector<T>& items, const std::vector<size_t>& positions) {
  for (size_t i = 0; i < positions.size(); ++i) std::swap(items[i], items[positions[i]]);
  items.resize(positions.size());
}

// Visits every reader of a column before its definition. As columns have identities, one set of
// those that are read serves the whole plan.
class Pruner {
 public:
  explicit Pruner(const Query& query) : is_read_(query.columns.size()) {
    for (const OutputColumn& output : query.outputs) mark_read(output.id);
  }

  void prune(NodePtr& node) {
    if (node->as<With>()) return prune_with(node);
    drop_unread_definitions(*node);
    if (has_no_effect(*node)) {
      replace_by_input(node);
      return prune(node);
    }
    if (const auto* aggregate = node->as<Aggregate>();
        aggregate && aggregate->keys.empty() && aggregate->calls.empty() && !is_hinted(*node)) {
      node = make_one_row();
    }
    mark_reads(*node);
    // A dependent join's right input reads columns of its left.
    for (size_t i = node->inputs.size(); i-- > 0;) prune(node->inputs[i]);
  }

 private:
  bool is_read(ColumnId column) const { return is_read_[std::to_underlying(column)]; }
  void mark_read(ColumnId column) { is_read_[std::to_underlying(column)] = true; }
  void mark_reads(const Node& node) {
    for_each_read(node, [this](ColumnId column) { mark_read(column); });
  }

  template <typename T>
  void drop_unread(std::vector<T>& definitions, ColumnId T::* column) const {
    std::erase_if(definitions, [&](const T& definition) { return !is_read(definition.*column); });
  }

  // Each of `rows` has an item for each of `columns`.
  template <typename T>
  void drop_unread(std::vector<ColumnId>& columns, std::vector<std::vector<T>>& rows) const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (is_read(columns[i])) positions.push_back(i);
    }
    if (positions.size() == columns.size()) return;
    keep_positions(columns, positions);
    for (std::vector<T>& row : rows) keep_positions(row, positions);
  }

  void drop_unread_definitions(Node& node) {
    std::visit(Overloaded{
                   [&](Scan& scan) { drop_unread(scan.columns, &ScanColumn::id); },
                   [&](CteScan& scan) {
                     drop_unread(scan.columns, &ScanColumn::id);
                     scans_[scan.cte].push_back(&scan);
                   },
                   [&](Values& values) { drop_unread(values.columns, values.rows); },
                   [&](Map& map) { prune_assignments(map.assignments); },
                   [&](Aggregate& groups) { drop_unread(groups.calls, &AggregateCall::result); },
                   [&](Expand& expand) { drop_unread(expand.columns, expand.variants); },
                   [&](Window& window) { drop_unread(window.calls, &WindowCall::result); },
                   [&](UnionAll& rows) { drop_unread(rows.columns, rows.sources); },
                   [](auto&) {},
               },
               node.op);
  }

  void prune_assignments(std::vector<Assignment>& assignments) {
    for (size_t i = assignments.size(); i-- > 0;) {
      if (!is_read(assignments[i].column)) continue;
      for (const ColumnId column : columns_of(*assignments[i].value)) mark_read(column);
    }
    drop_unread(assignments, &Assignment::column);
  }

  // Whether it returns the rows of its first input, and adds no column that is read.
  bool has_no_effect(const Node& node) const {
    if (const auto* map = node.as<Map>()) return map->assignments.empty();
    if (const auto* window = node.as<Window>()) return window->calls.empty();
    const auto* join = node.as<Join>();
    if (join == nullptr) return false;
    if (join->type == JoinType::kLeftMark)
      return !is_read(join->mark) && !is_hinted(*node.inputs[1]);
    if (join->type != JoinType::kLeftOuter && join->type != JoinType::kLeftSingle) return false;
    return std::ranges::none_of(output_columns(*node.inputs[1]),
                                [this](ColumnId id) { return is_read(id); }) &&
           matches_at_most_once(node) && !join->hint && !is_hinted(*node.inputs[1]);
  }

  void prune_with(NodePtr& node) {
    prune(node->inputs[1]);
    With& with = *node->as<With>();
    const std::vector<CteScan*> scans = std::move(scans_[with.cte]);
    if (scans.empty() && !is_hinted(*node->inputs[0])) return replace_by_input(node, 1);

    std::vector<size_t> positions;
    for (const CteScan* scan : scans) {
      for (const ScanColumn& column : scan->columns) positions.push_back(column.index);
    }
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    keep_positions(with.columns, positions);
    for (CteScan* scan : scans) {
      for (ScanColumn& column : scan->columns) {
        column.index = std::ranges::lower_bound(positions, column.index) - positions.begin();
      }
    }
    mark_reads(*node);
    prune(node->inputs[0]);
  }

  std::vector<bool> is_read_;
  absl::flat_hash_map<CteId, std::vector<CteScan*>> scans_;
};

}  // namespace

void prune_columns(Query& query) { Pruner(query).prune(query.root); }

}  // namespace sqlc::rewrites
