#include "optimizer/analysis/columns.h"

#include <algorithm>
#include <utility>

#include "frontend/logical/join_types.h"
#include "runtime/base/overloaded.h"

namespace sqlc::logical {
namespace {

void sort_distinct(std::vector<ColumnId>& columns) {
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
}

// Lets one traversal serve both constnesses. The visitors of const nodes change nothing.
Node& as_mutable(const Node& node) { return const_cast<Node&>(node); }

void for_each_window_key(Window& window, absl::FunctionRef<void(ColumnId&)> visit) {
  std::ranges::for_each(window.partition, visit);
  std::ranges::for_each(window.order, visit, &SortKey::column);
  for (WindowCall& call : window.calls) {
    std::ranges::for_each(call.args, visit);
    for (auto* column : {&call.filter, &call.frame.start.value, &call.frame.end.value}) {
      if (*column) visit(**column);
    }
  }
}

void append_outputs(const Node& node, std::vector<ColumnId>& columns) {
  if (const auto* join = node.as<Join>()) {
    if (returns_left(join->type)) append_outputs(*node.inputs[0], columns);
    if (returns_right(join->type)) append_outputs(*node.inputs[1], columns);
  } else if (const auto* aggregate = node.as<Aggregate>()) {
    columns.append_range(aggregate->keys);
  } else if (!node.inputs.empty() && !node.as<UnionAll>() && !node.as<Recursion>()) {
    append_outputs(*node.inputs.back(), columns);
  }
  for_each_definition(node, [&](ColumnId column) { columns.push_back(column); });
}

using CteRenaming = absl::flat_hash_map<CteId, CteId>;

NodePtr clone_node(const Node& node, Query& query, Renaming& renaming, CteRenaming& ctes) {
  auto copy = std::make_unique<Node>(node.op);
  copy->estimated_rows = node.estimated_rows;
  const auto renumber = [&](CteId& cte) { cte = ctes[cte] = CteId{query.cte_count++}; };
  if (auto* with = copy->as<With>()) renumber(with->cte);
  if (auto* recursion = copy->as<Recursion>()) renumber(recursion->cte);
  if (auto* scan = copy->as<CteScan>(); scan != nullptr && ctes.contains(scan->cte)) {
    scan->cte = ctes[scan->cte];
  }
  for (const NodePtr& input : node.inputs) {
    copy->inputs.push_back(clone_node(*input, query, renaming, ctes));
  }
  for_each_definition(*copy, [&](ColumnId& column) {
    const ColumnId fresh = query.columns.add(query.columns[column]);
    renaming[std::exchange(column, fresh)] = fresh;
  });
  rename_reads(*copy, renaming);
  return copy;
}

}  // namespace

void for_each_expr(Node& node, absl::FunctionRef<void(ExprPtr&)> visit) {
  std::visit(
      Overloaded{
          [&](Filter& filter) { std::ranges::for_each(filter.conjuncts, visit); },
          [&](Map& map) { std::ranges::for_each(map.assignments, visit, &Assignment::value); },
          [&](Join& join) {
            std::ranges::for_each(join.conjuncts, visit);
            if (join.mark_test) visit(join.mark_test);
          },
          [&](Aggregate& aggregate) {
            for (AggregateCall& call : aggregate.calls) {
              if (call.filter) visit(call.filter);
              std::ranges::for_each(call.args, visit);
            }
          },
          [&](Expand& expand) {
            for (auto& variant : expand.variants) std::ranges::for_each(variant, visit);
          },
          [](auto&) {},
      },
      node.op);
}

void for_each_expr(const Node& node, absl::FunctionRef<void(const ExprPtr&)> visit) {
  for_each_expr(as_mutable(node), [&](ExprPtr& expr) { visit(expr); });
}

bool any_expr(const Node& node, absl::FunctionRef<bool(const ExprPtr&)> test) {
  bool found = false;
  for_each_expr(node, [&](const ExprPtr& expr) { found = found || test(expr); });
  return found;
}

void for_each_key(Node& node, absl::FunctionRef<void(ColumnId&)> visit) {
  const auto visit_sources = [&](UnionAll& rows) {
    for (auto& source : rows.sources) std::ranges::for_each(source, visit);
  };
  std::visit(Overloaded{
                 [&](Aggregate& aggregate) { std::ranges::for_each(aggregate.keys, visit); },
                 [&](Window& window) { for_each_window_key(window, visit); },
                 [&](Sort& sort) { std::ranges::for_each(sort.keys, visit, &SortKey::column); },
                 [&](UnionAll& rows) { visit_sources(rows); },
                 [&](With& with) { std::ranges::for_each(with.columns, visit); },
                 [&](Recursion& recursion) { visit_sources(recursion.rows); },
                 [&](Repartition& repartition) { std::ranges::for_each(repartition.keys, visit); },
                 [](auto&) {},
             },
             node.op);
}

void for_each_definition(Node& node, absl::FunctionRef<void(ColumnId&)> visit) {
  using std::ranges::for_each;
  std::visit(Overloaded{
                 [&](Scan& scan) { for_each(scan.columns, visit, &ScanColumn::id); },
                 [&](CteScan& scan) { for_each(scan.columns, visit, &ScanColumn::id); },
                 [&](Values& values) { for_each(values.columns, visit); },
                 [&](Series& series) { visit(series.column); },
                 [&](Map& map) { for_each(map.assignments, visit, &Assignment::column); },
                 [&](Join& join) {
                   if (join.type == JoinType::kLeftMark) visit(join.mark);
                 },
                 [&](Aggregate& groups) { for_each(groups.calls, visit, &AggregateCall::result); },
                 [&](Expand& expand) { for_each(expand.columns, visit); },
                 [&](Window& window) { for_each(window.calls, visit, &WindowCall::result); },
                 [&](UnionAll& rows) { for_each(rows.columns, visit); },
                 [&](Recursion& recursion) { for_each(recursion.rows.columns, visit); },
                 [](auto&) {},
             },
             node.op);
}

void for_each_definition(const Node& node, absl::FunctionRef<void(ColumnId)> visit) {
  for_each_definition(as_mutable(node), [&](ColumnId& column) { visit(column); });
}

void for_each_read(const Node& node, absl::FunctionRef<void(ColumnId)> visit) {
  for_each_key(as_mutable(node), [&](ColumnId& column) { visit(column); });
  for_each_expr(node, [&](const ExprPtr& expr) {
    any_node(*expr, [&](const Expr& part) {
      if (part.is_column()) visit(part.column());
      return false;
    });
  });
}

std::vector<ColumnId> columns_read(const Node& node) {
  std::vector<ColumnId> columns;
  for_each_read(node, [&](ColumnId column) { columns.push_back(column); });
  sort_distinct(columns);
  return columns;
}

std::vector<ColumnId> output_columns(const Node& node) {
  std::vector<ColumnId> columns;
  append_outputs(node, columns);
  return columns;
}

ColumnSet output_set(const Node& node) {
  const std::vector<ColumnId> columns = output_columns(node);
  return {columns.begin(), columns.end()};
}

std::vector<ColumnId> free_columns(const Node& node) {
  ColumnSet defined;
  std::vector<ColumnId> columns;
  const auto visit = [&](this const auto& self, const Node& part) -> void {
    for (const NodePtr& input : part.inputs) self(*input);
    for_each_definition(part, [&](ColumnId column) { defined.insert(column); });
    for_each_read(part, [&](ColumnId column) {
      if (!defined.contains(column)) columns.push_back(column);
    });
  };
  visit(node);
  sort_distinct(columns);
  return columns;
}

bool reads_any(const Expr& expr, const ColumnSet& columns) {
  return any_node(
      expr, [&](const Expr& part) { return part.is_column() && columns.contains(part.column()); });
}

bool reads_only(const Expr& expr, const ColumnSet& columns) {
  return !any_node(
      expr, [&](const Expr& part) { return part.is_column() && !columns.contains(part.column()); });
}

ColumnId renamed(ColumnId column, const Renaming& renaming) {
  const auto found = renaming.find(column);
  return found == renaming.end() ? column : found->second;
}

ExprPtr renamed(const ExprPtr& expr, const Renaming& renaming) {
  return transform(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is_column() || !renaming.contains(part->column())) return nullptr;
    return make_column(renaming.at(part->column()), part->type, part->span);
  });
}

void rename_reads(Node& node, const Renaming& renaming) {
  if (renaming.empty()) return;
  for_each_key(node, [&](ColumnId& column) { column = renamed(column, renaming); });
  for_each_expr(node, [&](ExprPtr& expr) { expr = renamed(expr, renaming); });
}

NodePtr clone(const Node& node, Query& query, Renaming& renaming) {
  CteRenaming ctes;
  return clone_node(node, query, renaming, ctes);
}

Query copy_of(const Query& query) {
  const auto copy_tree = [](this const auto& self, const Node& node) -> NodePtr {
    NodePtr copy = make_node(node.op);
    copy->estimated_rows = node.estimated_rows;
    for (const NodePtr& input : node.inputs) copy->inputs.push_back(self(*input));
    return copy;
  };
  return {copy_tree(*query.root), query.outputs,    query.columns,      query.blocks, query.hints,
          query.cte_count,        query.parameters, query.is_momentary, query.sources};
}

}  // namespace sqlc::logical
