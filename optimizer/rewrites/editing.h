#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "frontend/logical/join_types.h"
#include "frontend/logical/query.h"
#include "optimizer/analysis/columns.h"
#include "optimizer/analysis/conditions.h"
#include "optimizer/analysis/repeats.h"

// The small steps that rewrites are made of.
namespace sqlc::rewrites {

using namespace logical;

// `visit` may replace the node that it is given.
void visit_bottom_up(NodePtr& node, absl::FunctionRef<void(NodePtr&)> visit);
bool any_operator(const Node& node, absl::FunctionRef<bool(const Node&)> test);

inline bool is_marker(const Node& node) { return node.as<Block>() || node.as<Relation>(); }
// Whether a hint refers to a part of the subtree, which must then stay in the plan.
bool is_hinted(const Node& node);
// After the join search: whether a hint has chosen this join or its method, which must then stay.
bool is_steered(const Node& join);

inline NodePtr with_rows(double estimated_rows, NodePtr node) {
  node->estimated_rows = estimated_rows;
  return node;
}
// Puts an operator on top of `node`, with the same estimate.
template <typename Op>
void add_operator(NodePtr& node, Op op) {
  const double rows = node->estimated_rows;
  node = with_rows(rows, make_node(std::move(op), std::move(node)));
}
// Likewise a join, of which `node` becomes the left input.
void add_join(NodePtr& node, Join join, NodePtr right);

// These put an operator on top of `node`, unless it would do nothing. A Filter that is already
// there is extended.
void add_filter(NodePtr& node, std::vector<ExprPtr> conjuncts);
void add_map(NodePtr& node, std::vector<Assignment> assignments);
// A column with that value, which is assigned unless it is a column already.
ColumnId as_column(const ExprPtr& value, std::vector<Assignment>& assignments,
                   ColumnTable& columns);
// NULL for each output column of `node`, to stand in for it.
std::vector<Assignment> null_assignments(const Node& node, const ColumnTable& columns);
void replace_by_input(NodePtr& node, size_t input = 0);
NodePtr make_one_row();
// Exchanges the inputs of a join that has a mirrored type.
void swap_inputs(Node& join);
// Does what a semi, anti or mark join would, given whether each row of `node` has a match.
void apply_match_test(NodePtr& node, const Join& join, const ExprPtr& has_match);

ExprPtr make_null(Type type);
ExprPtr make_boolean(bool value);
ExprPtr make_integer(Type type, Int128 value);
// Some value of the type other than NULL.
ExprPtr make_filler(Type type);
ExprPtr make_condition(ExprKind kind, std::vector<ExprPtr> args);
// FALSE for no operands, and the operand itself for one.
ExprPtr make_or(std::vector<ExprPtr> operands);
// The value where the condition holds, and else NULL.
ExprPtr only_if(ExprPtr condition, const ExprPtr& value);
bool is_true(const Expr& expr);
// Keeps the first of equal deterministic expressions.
void remove_repeats(std::vector<ExprPtr>& exprs);

using ExprSet = absl::flat_hash_set<ExprPtr, ByStructure, ByStructure>;

// What a call reads, as one expression that can be hashed and compared. It is never evaluated.
ExprPtr input_of(const ExprPtr& filter, std::vector<ExprPtr> args);
// Prepares a call for a plan where its result is NULL when there are no rows. If its value over no
// rows is another, the call gets a new result column, from which `repairs` computes the old one.
void repair_empty_result(AggregateCall& call, std::vector<Assignment>& repairs,
                         ColumnTable& columns);

// Whether the plan's shape alone shows that no two rows agree in all of `columns`.
bool is_unique_on(const Node& node, const ColumnSet& columns);
// Whether the plan's shape alone shows that no left row of the join matches two right rows.
bool matches_at_most_once(const Node& join);

}  // namespace sqlc::rewrites
