#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frontend/logical/plan.h"
#include "frontend/syntax/hint.h"

namespace sqlc::logical {

struct ColumnInfo {
  std::string name;      // Empty for a computed column without an alias.
  std::string relation;  // The name of the FROM item that it comes from, if any.
  Type type;
};

// The names and types of a statement's columns.
class ColumnTable {
 public:
  ColumnId add(ColumnInfo info) {
    columns_.push_back(std::move(info));
    return static_cast<ColumnId>(columns_.size() - 1);
  }
  const ColumnInfo& operator[](ColumnId id) const { return columns_[std::to_underlying(id)]; }
  ExprPtr reference(ColumnId id) const { return make_column(id, (*this)[id].type); }
  size_t size() const { return columns_.size(); }

 private:
  std::vector<ColumnInfo> columns_;
};

struct OutputColumn {
  std::string name;
  ColumnId id;  // Several outputs may share one.
};

struct RelationInfo {
  std::string name;  // Its alias, or else its name as written; empty if it has neither.
  bool aliased = false;
  // The names under which the block sees its columns.
  std::vector<OutputColumn> columns;
};

struct BlockInfo {
  Span select_keyword;
  std::vector<RelationInfo> relations;  // In text order.
  std::vector<OutputColumn> outputs;
  std::vector<size_t> hints;  // Into Query::hints. The uses of one view or CTE share them.
};

struct Query {
  NodePtr root;
  std::vector<OutputColumn> outputs;
  ColumnTable columns;
  std::vector<BlockInfo> blocks;  // By BlockId.
  // Every hint of the statement and of the views it uses, once, in text order. That includes
  // misplaced ones, and those of CTEs that nothing references.
  std::vector<WrittenHint> hints;
  uint32_t cte_count = 0;
  std::vector<ParameterPtr> parameters;  // By their index.
  // Binding it again may give another query, though no table has changed: it has read the clock or
  // opened files.
  bool is_momentary = false;
  std::vector<std::shared_ptr<const Source>> sources;  // What the spans point into.
};

}  // namespace sqlc::logical
