#include "optimizer/rewrites/editing.h"

#include <algorithm>
#include <utility>

#include "frontend/logical/empty_aggregate.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

absl::flat_hash_set<BlockId> blocks_with_relations(const Node& subtree) {
  absl::flat_hash_set<BlockId> blocks;
  any_operator(subtree, [&](const Node& node) {
    if (const auto* relation = node.as<Relation>()) blocks.insert(relation->block);
    return false;
  });
  return blocks;
}

}  // namespace

bool is_unique_on(const Node& node, const ColumnSet& columns) {
  if (const auto* aggregate = node.as<Aggregate>()) {
    return std::ranges::all_of(aggregate->keys, [&](ColumnId id) { return columns.contains(id); });
  }
  if (const auto* values = node.as<Values>()) return values->rows.size() <= 1;
  if (const auto* limit = node.as<Limit>(); limit && limit->count && *limit->count <= 1)
    return true;
  if (const auto* join = node.as<Join>()) {
    const bool repeats_left = returns_right(join->type) && join->type != JoinType::kLeftSingle;
    return !repeats_left && is_unique_on(*node.inputs[0], columns);
  }
  const bool adds_no_rows = (node.inputs.size() == 1 && !node.as<Expand>()) || node.as<With>();
  return adds_no_rows && is_unique_on(*node.inputs.back(), columns);
}

void visit_bottom_up(NodePtr& node, absl::FunctionRef<void(NodePtr&)> visit) {
  for (NodePtr& input : node->inputs) visit_bottom_up(input, visit);
  visit(node);
}

bool any_operator(const Node& node, absl::FunctionRef<bool(const Node&)> test) {
  return test(node) || std::ranges::any_of(node.inputs, [&](const NodePtr& input) {
           return any_operator(*input, test);
         });
}

bool is_hinted(const Node& node) {
  return any_operator(node, [](const Node& part) {
    const auto* join = part.as<Join>();
    return is_marker(part) || part.as<Repartition>() || (join != nullptr && join->hint);
  });
}

bool is_steered(const Node& join) {
  if (join.as<Join>()->method || join.as<Join>()->hint) return true;
  const auto left = blocks_with_relations(*join.inputs[0]);
  return std::ranges::any_of(blocks_with_relations(*join.inputs[1]),
                             [&](BlockId block) { return left.contains(block); });
}

void add_join(NodePtr& node, Join join, NodePtr right) {
  add_operator(node, std::move(join));
  node->inputs.push_back(std::move(right));
}

void add_filter(NodePtr& node, std::vector<ExprPtr> conjuncts) {
  if (conjuncts.empty()) return;
  if (!node->as<Filter>()) add_operator(node, Filter{});
  std::vector<ExprPtr>& all = node->as<Filter>()->conjuncts;
  all.append_range(conjuncts);
  remove_repeats(all);
}

void add_map(NodePtr& node, std::vector<Assignment> assignments) {
  if (!assignments.empty()) add_operator(node, Map{std::move(assignments)});
}

ColumnId as_column(const ExprPtr& value, std::vector<Assignment>& assignments,
                   ColumnTable& columns) {
  if (value->is_column()) return value->column();
  return assignments.emplace_back(columns.add({.type = value->type}), value).column;
}

std::vector<Assignment> null_assignments(const Node& node, const ColumnTable& columns) {
  std::vector<Assignment> nulls;
  for (const ColumnId column : output_columns(node)) {
    nulls.emplace_back(column, make_null(columns[column].type));
  }
  return nulls;
}

void replace_by_input(NodePtr& node, size_t input) { node = std::move(node->inputs[input]); }

NodePtr make_one_row() { return make_node(Values{.rows = std::vector<std::vector<Value>>(1)}); }

void swap_inputs(Node& join) {
  JoinType& type = join.as<Join>()->type;
  type = mirrored(type).value();
  std::swap(join.inputs[0], join.inputs[1]);
}

void apply_match_test(NodePtr& node, const Join& join, const ExprPtr& has_match) {
  if (join.type == JoinType::kLeftMark) return add_map(node, {{join.mark, has_match}});
  add_filter(node, {is_semi(join.type) ? has_match : make_condition(ExprKind::kNot, {has_match})});
}

ExprPtr make_null(Type type) { return make_literal(Value::null(type)); }

ExprPtr make_boolean(bool value) { return make_literal(Value::boolean(value)); }

ExprPtr make_integer(Type type, Int128 value) { return make_literal(Value::integer(type, value)); }

ExprPtr make_filler(Type type) { return make_literal({type, Scalar::of_integer(0)}); }

ExprPtr make_condition(ExprKind kind, std::vector<ExprPtr> args) {
  return make_expr(kind, TypeId::kBoolean, std::move(args));
}

ExprPtr make_or(std::vector<ExprPtr> operands) {
  if (operands.empty()) return make_boolean(false);
  if (operands.size() == 1) return operands.front();
  return make_condition(ExprKind::kOr, std::move(operands));
}

ExprPtr only_if(ExprPtr condition, const ExprPtr& value) {
  return make_expr(ExprKind::kCase, value->type,
                   {std::move(condition), value, make_null(value->type)}, value->span);
}

bool is_true(const Expr& expr) { return expr.is_literal() && expr.value() == Value::boolean(true); }

void remove_repeats(std::vector<ExprPtr>& exprs) {
  if (exprs.size() < 2) return;
  ExprSet seen(exprs.size());
  std::erase_if(exprs, [&](const ExprPtr& expr) {
    return !seen.insert(expr).second && is_deterministic(*expr);
  });
}

ExprPtr input_of(const ExprPtr& filter, std::vector<ExprPtr> args) {
  args.push_back(filter ? filter : make_boolean(true));
  return make_condition(ExprKind::kAnd, std::move(args));
}

void repair_empty_result(AggregateCall& call, std::vector<Assignment>& repairs,
                         ColumnTable& columns) {
  const Type type = columns[call.result].type;
  Value empty = value_over_no_rows(call, type);
  if (empty.is_null()) return;
  const ColumnId raw = columns.add(columns[call.result]);
  repairs.emplace_back(std::exchange(call.result, raw),
                       make_expr(ExprKind::kCoalesce, type,
                                 {columns.reference(raw), make_literal(std::move(empty))}));
}

bool matches_at_most_once(const Node& join) {
  const ColumnSet right = output_set(*join.inputs[1]);
  ColumnSet equated;
  for (const ExprPtr& conjunct : join.as<Join>()->conjuncts) {
    const auto equality = split_equality(*conjunct, right);
    if (equality && equality->left->is_column()) equated.insert(equality->left->column());
  }
  return is_unique_on(*join.inputs[1], equated);
}

}  // namespace sqlc::rewrites
