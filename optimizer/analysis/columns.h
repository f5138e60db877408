#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <vector>

#include "frontend/logical/query.h"

// Where a logical plan defines and reads its columns.
namespace sqlc::logical {

// These are for look-ups only: their order differs from run to run, and plans must not.
using ColumnSet = absl::flat_hash_set<ColumnId>;
using Renaming = absl::flat_hash_map<ColumnId, ColumnId>;

// These visit one operator, and not its inputs. Absent expressions are skipped.
void for_each_expr(Node& node, absl::FunctionRef<void(ExprPtr&)> visit);
void for_each_expr(const Node& node, absl::FunctionRef<void(const ExprPtr&)> visit);
bool any_expr(const Node& node, absl::FunctionRef<bool(const ExprPtr&)> test);
// The columns that it reads outside of expressions, such as grouping and sort keys.
void for_each_key(Node& node, absl::FunctionRef<void(ColumnId&)> visit);
// The columns that it brings into being.
void for_each_definition(Node& node, absl::FunctionRef<void(ColumnId&)> visit);
void for_each_definition(const Node& node, absl::FunctionRef<void(ColumnId)> visit);
// Every column that it reads, maybe more than once. A Map may read its own.
void for_each_read(const Node& node, absl::FunctionRef<void(ColumnId)> visit);

// What for_each_read visits, sorted and distinct.
std::vector<ColumnId> columns_read(const Node& node);

// These walk the subtree.
// The columns that operators above may read.
std::vector<ColumnId> output_columns(const Node& node);
ColumnSet output_set(const Node& node);
// The columns that the subtree reads but does not define, sorted and distinct.
std::vector<ColumnId> free_columns(const Node& node);

bool reads_any(const Expr& expr, const ColumnSet& columns);
// True for a constant too.
bool reads_only(const Expr& expr, const ColumnSet& columns);

ColumnId renamed(ColumnId column, const Renaming& renaming);
ExprPtr renamed(const ExprPtr& expr, const Renaming& renaming);
// Makes one operator read other columns.
void rename_reads(Node& node, const Renaming& renaming);

// A copy of a subtree whose columns and CTEs have new identities. `renaming` receives the new
// column for each old one, and its earlier entries apply to free columns. Markers are kept.
NodePtr clone(const Node& node, Query& query, Renaming& renaming);
// A copy with the same identities, for planning a query twice.
Query copy_of(const Query& query);

}  // namespace sqlc::logical
