#include "optimizer/analysis/grouped_columns.h"

#include <ranges>
#include <utility>

namespace sqlc {
namespace {

using namespace logical;

// Visits each operator before those that give it its columns.
class GroupedColumns {
 public:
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
};

}  // namespace

absl::flat_hash_set<ColumnId> grouped_columns(const logical::Node& root) {
  GroupedColumns columns;
  columns.visit(root);
  return std::move(columns.found);
}

}  // namespace sqlc
