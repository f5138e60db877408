#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/simplify.h"

namespace sqlc::rewrites {
namespace {

// Visits operators bottom-up, so it has seen a column's definition before any read.
class Folder {
 public:
  explicit Folder(bool inline_renames) : inline_renames_(inline_renames) {}

  const Renaming& renaming() const { return renaming_; }

  void fold(NodePtr& node) {
    for_each_key(*node, [&](ColumnId& key) { key = renamed(key, renaming_); });
    if (auto* map = node->as<Map>()) {
      fold_assignments(map->assignments);
      if (map->assignments.empty()) replace_by_input(node);
    } else if (auto* filter = node->as<Filter>()) {
      fold_conjuncts(filter->conjuncts);
      if (filter->conjuncts.empty()) replace_by_input(node);
    } else if (auto* join = node->as<Join>()) {
      fold_conjuncts(join->conjuncts);
      if (join->mark_test) join->mark_test = simplify(substitute(join->mark_test));
      if (pads_left(join->type)) forget_constants(*node->inputs[0]);
      if (pads_right(join->type)) forget_constants(*node->inputs[1]);
    } else {
      for_each_expr(*node, [&](ExprPtr& expr) { expr = simplify(substitute(expr)); });
      if (auto* aggregate = node->as<Aggregate>()) remove_repeated_keys(aggregate->keys);
    }
  }

 private:
  static void remove_repeated_keys(std::vector<ColumnId>& keys) {
    ColumnSet seen;
    std::erase_if(keys, [&](ColumnId key) { return !seen.insert(key).second; });
  }

  ExprPtr substitute(const ExprPtr& expr) const {
    if (renaming_.empty() && constants_.empty()) return expr;
    return transform(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (!part->is_column()) return nullptr;
      const ColumnId column = renamed(part->column(), renaming_);
      if (const auto found = constants_.find(column); found != constants_.end())
        return found->second;
      return column == part->column() ? nullptr : make_column(column, part->type, part->span);
    });
  }

  void fold_conjuncts(std::vector<ExprPtr>& conjuncts) const {
    for (ExprPtr& conjunct : conjuncts) conjunct = substitute(conjunct);
    conjuncts = simplify_conjuncts(conjuncts);
  }

  // A constant's assignment stays, for the operators that can only read columns.
  void fold_assignments(std::vector<Assignment>& assignments) {
    for (auto& [column, value] : assignments) {
      value = simplify(substitute(value));
      if (value->is_literal()) constants_.emplace(column, value);
      if (value->is_column() && inline_renames_) renaming_.emplace(column, value->column());
    }
    std::erase_if(assignments, [&](const Assignment& assignment) {
      return renaming_.contains(assignment.column);
    });
  }

  void forget_constants(const Node& padded) {
    if (constants_.empty()) return;
    for (const ColumnId column : output_columns(padded)) constants_.erase(column);
  }

  bool inline_renames_;
  Renaming renaming_;
  absl::flat_hash_map<ColumnId, ExprPtr> constants_;
};

}  // namespace

void fold_expressions(Query& query, bool inline_renames) {
  Folder folder(inline_renames);
  visit_bottom_up(query.root, [&](NodePtr& node) { folder.fold(node); });

  const auto rename = [&](std::vector<OutputColumn>& columns) {
    for (OutputColumn& column : columns) column.id = renamed(column.id, folder.renaming());
  };
  rename(query.outputs);
  for (BlockInfo& block : query.blocks) {
    rename(block.outputs);
    for (RelationInfo& relation : block.relations) rename(relation.columns);
  }
}

}  // namespace sqlc::rewrites
