#include "optimizer/analysis/grouped_columns.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace sqlc {
namespace {

using namespace logical;

// Visits each operator before those that give it its columns.
class GroupedColumns {
 public:
  explicit GroupedColumns(const Node& root) { find_origins(root); }

  void visit(const Node& node) {
    if (const auto* with = node.as<With>()) {
      visit(*node.inputs[1]);
      for (size_t i = 0; i < with->columns.size(); ++i) {
        if (of_ctes_.contains({with->cte, i})) found.insert(with->columns[i]);
      }
      return visit(*node.inputs[0]);
    }
    std::visit([&](const auto& op) { add(op); }, node.op);
    for (const NodePtr& input : node.inputs) visit(*input);
  }

  absl::flat_hash_set<ColumnId> found;

 private:
  void find_origins(const Node& node) {
    if (const auto* scan = node.as<Scan>()) {
      for (const auto& [id, index] : scan->columns) origins_[id] = {scan->table.get(), index};
    }
    for (const NodePtr& input : node.inputs) find_origins(*input);
  }

  void add(const Join& join) {
    for (const ExprPtr& conjunct : join.conjuncts) {
      if (conjunct->kind != ExprKind::kEqual && conjunct->kind != ExprKind::kNotDistinct) continue;
      if (!std::ranges::all_of(conjunct->args, &Expr::is_column)) continue;
      const auto left = origins_.find(conjunct->args[0]->column());
      const auto right = origins_.find(conjunct->args[1]->column());
      if (left != origins_.end() && right != origins_.end() && left->second == right->second) {
        found.insert({left->first, right->first});
      }
    }
  }
  void add(const Aggregate& aggregate) {
    found.insert(aggregate.keys.begin(), aggregate.keys.end());
  }
  void add(const Window& window) { found.insert(window.partition.begin(), window.partition.end()); }
  void add(const Map& map) {
    for (const auto& [column, value] : std::views::reverse(map.assignments))
      pass_on(column, *value);
  }
  void add(const Expand& expand) {
    for (const std::vector<ExprPtr>& variant : expand.variants) {
      for (size_t i = 0; i < variant.size(); ++i) pass_on(expand.columns[i], *variant[i]);
    }
  }
  void add(const CteScan& scan) {
    for (const auto& [id, index] : scan.columns) {
      if (found.contains(id)) of_ctes_.emplace(scan.cte, index);
    }
  }
  void add(const auto& /*op*/) {}

  void pass_on(ColumnId column, const Expr& value) {
    if (value.is_column() && found.contains(column)) found.insert(value.column());
  }

  absl::flat_hash_set<std::pair<CteId, size_t>> of_ctes_;
  absl::flat_hash_map<ColumnId, std::pair<const Table*, size_t>> origins_;
};

}  // namespace

absl::flat_hash_set<ColumnId> grouped_columns(const logical::Node& root) {
  GroupedColumns columns(root);
  columns.visit(root);
  return std::move(columns.found);
}

}  // namespace sqlc
