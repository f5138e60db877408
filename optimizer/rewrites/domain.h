#pragma once

#include <optional>
#include <vector>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {

// The distinct values of the outer columns that a dependent join's right input reads. On first use
// the rows that hold them become a CTE, so that they are computed only once.
class Domain {
 public:
  Domain(Query& query, NodePtr& left, std::vector<ColumnId> columns)
      : query_(query), left_(left), columns_(std::move(columns)) {}

  const std::vector<ColumnId>& columns() const { return columns_; }

  // A new plan for the domain. `copies` receives its column for each outer one.
  NodePtr scan(Renaming& copies);
  // Defines the CTEs that the scans read, on top of a plan that holds them and the left input.
  void enclose(NodePtr& node);

 private:
  NodePtr& find_source();

  Query& query_;
  NodePtr& left_;
  std::vector<ColumnId> columns_;
  std::optional<CteScan> shared_;  // As the left input reads it.
  std::vector<NodePtr> withs_;     // Without their bodies, outermost first.
};

}  // namespace sqlc::rewrites
