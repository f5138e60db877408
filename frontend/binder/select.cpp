#include "frontend/binder/select.h"

#include <algorithm>

#include "frontend/binder/expressions.h"
#include "frontend/binder/from.h"
#include "frontend/binder/grouping.h"
#include "frontend/binder/windows.h"
#include "frontend/syntax/hint_comment.h"

namespace sqlc::binder {
namespace {

constexpr Clause kSelectList{"the select list", Aliases::kUnlessColumn, true, true};
constexpr Clause kHaving{"HAVING", Aliases::kUnlessGroupingColumn, true};
constexpr Clause kQualify{"QUALIFY", Aliases::kUnlessColumn, true, true};

// The ORDER BY, DISTRIBUTE BY and SORT BY of a query.
class Ordering {
 public:
  Ordering(Frame& frame, const Node* query, const std::vector<OutputColumn>& outputs,
           bool in_select)
      : plan_(frame.plan) {
    if (query == nullptr) return;
    if (const Node* distribute = query->find(Kind::kDistributeBy)) {
      const Clause clause{"DISTRIBUTE BY", Aliases::kFirst, in_select, in_select};
      for (const Node& key : distribute->children) {
        repartition_.keys.push_back(bind_key(frame, key, outputs, clause));
      }
    }
    const Node* sort_by = query->find(Kind::kSortBy);
    const Node* order = sort_by != nullptr ? sort_by : query->find(Kind::kOrderBy);
    if (order == nullptr) return;
    sort_.span = order->span;
    sort_.per_partition = sort_by != nullptr && query->find(Kind::kLimit) == nullptr;
    const Clause clause{sort_by != nullptr ? "SORT BY" : "ORDER BY", Aliases::kFirst, in_select,
                        in_select};
    absl::flat_hash_set<ColumnId> seen;
    for (const Node& key : order->children) {
      const auto columns = key.children.empty()
                               ? ids_of(outputs)
                               : std::vector{bind_key(frame, key[0], outputs, clause)};
      for (const ColumnId column : columns) {
        if (!seen.insert(column).second) continue;
        sort_.keys.push_back({column, key.has(Flag::kDescending), key.has(Flag::kNullsFirst)});
      }
    }
  }

  void compute_keys() {
    for (ColumnId& key : repartition_.keys) key = plan_.compute(key);
    for (logical::SortKey& key : sort_.keys) key.column = plan_.compute(key.column);
  }

  void stack() {
    if (!repartition_.keys.empty()) plan_.stack(std::move(repartition_));
    if (!sort_.keys.empty()) plan_.stack(std::move(sort_));
  }

 private:
  PlanBuilder& plan_;
  logical::Repartition repartition_;
  logical::Sort sort_;
};

std::vector<const ScopeColumn*> expand_star(const Scope& scope, const Node& item) {
  const Node& star = item[0];
  std::vector<const ScopeColumn*> columns;
  std::vector<std::string> relations;
  for (const ScopeColumn& column : scope.columns()) {
    if (column.is_under(star.children)) columns.push_back(&column);
    if (columns.empty()) relations.push_back(column.relation);
  }
  if (columns.empty() && star.children.empty()) {
    throw Diagnostic(ErrorKind::kBind, star.span, "* needs a FROM clause");
  }
  if (columns.empty()) {
    throw Diagnostic(ErrorKind::kBind, star.span, "no relation named '{}' in this FROM clause",
                     dotted(star.children))
        .suggest(star.children.back().text, relations);
  }
  if (const Node* excluded = item.find(Kind::kExcluded)) {
    for (const Node& name : excluded->children) {
      // The qualifier of the * also holds for a name that has none.
      std::vector<Node> path = name.children.size() == 1 ? star.children : std::vector<Node>();
      path.append_range(name.children);
      if (std::erase(columns, scope.find(path)) == 0) {
        throw Diagnostic(ErrorKind::kBind, name.span, "* has no column '{}' to leave out",
                         dotted(name.children))
            .suggest(name.children.back().text, scope.names());
      }
    }
  }
  return columns;
}

// A hint must not change a result, and so not the names of its columns either.
std::string text_without_hints(Context& context, Span span) {
  syntax::TextEdits edits;
  if (span.text().contains("/*+") || span.text().contains('[')) {
    for (const WrittenHint& hint : context.query().hints) {
      if (hint.span.source == span.source && span.begin < hint.span.begin &&
          hint.span.end < span.end) {
        erase_comment_of(hint, edits);
      }
    }
  }
  return edits.apply(span);
}

// Without an alias, a column or a cast of one keeps its name, and any other value takes its text.
std::string name_of(Context& context, const Node& item) {
  if (const Node* alias = item.find(Kind::kAlias)) return alias->text;
  const Node& value = reading_of(context, item[0]);
  const Node& named = value.kind == Kind::kCast ? reading_of(context, value[0]) : value;
  if (named.kind == Kind::kColumn) return named.children.back().text;
  return value.kind == Kind::kString ? value.text : text_without_hints(context, value.span);
}

// The outputs, and for each a reference that tells errors where it was written.
struct SelectList {
  std::vector<OutputColumn> outputs;
  std::vector<ExprPtr> references;
};

SelectList bind_select_list(Frame& frame, const Node& items) {
  SelectList list;
  const auto add = [&](std::string name, const ExprPtr& value, const Node& item) {
    const ColumnId id = frame.plan.define(value, item.find(Kind::kAlias) != nullptr ? name : "");
    list.references.push_back(frame.context.reference(id, item.span));
    frame.aliases.add({name, list.references.back()});
    list.outputs.push_back({std::move(name), id});
    limits::kWidth.check(list.outputs.size(), item.span);
  };
  for (const Node& item : items.children) {
    if (item[0].kind != Kind::kStar) {
      add(name_of(frame.context, item), bind_expression(frame, item[0], kSelectList), item);
      continue;
    }
    for (const ScopeColumn* column : expand_star(frame.columns, item)) {
      add(column->name, column->value, item);
    }
  }
  if (list.outputs.empty()) throw Diagnostic(ErrorKind::kBind, items.span, "no column is selected");
  return list;
}

ExprPtr bind_clause(Frame& frame, const Node& select, Kind kind, Clause clause) {
  const Node* written = select.find(kind);
  return written != nullptr ? bind_condition(frame, (*written)[0], clause) : nullptr;
}

// What a conjunct needs is computed only for the rows that passed those before it.
void filter_in_steps(PlanBuilder& plan, const ExprPtr& condition) {
  if (!condition) return;
  for (const ExprPtr& conjunct : conjuncts_of(condition)) plan.filter(conjunct);
}

// Outputs with one value are still two columns: a grouping set above may hold only one of them.
void separate_repeats(Context& context, PlanBuilder& plan, std::vector<OutputColumn>& outputs) {
  absl::flat_hash_set<ColumnId> seen;
  for (OutputColumn& output : outputs) {
    if (!seen.insert(output.id).second) output.id = plan.assign(context.reference(output.id));
  }
}

}  // namespace

BoundQuery bind_select(Context& context, Environment environment, const Node& select,
                       const Node* query) {
  const logical::BlockId block = context.add_block(select);
  BoundFrom from = bind_from(context, environment, select.find(Kind::kFrom), block);
  Frame frame(context, environment, from.scope, select.span);
  frame.start(std::move(from.plan));
  frame.named_windows = select.find(Kind::kWindows);

  auto [outputs, references] = bind_select_list(frame, select[0]);
  const ExprPtr where = bind_clause(frame, select, Kind::kWhere, {"WHERE"});
  const Node* group_by = select.find(Kind::kGroupBy);
  const Grouping grouping = group_by ? bind_group_by(frame, *group_by, outputs) : Grouping();
  const ExprPtr having = bind_clause(frame, select, Kind::kHaving, kHaving);
  const bool is_grouped = group_by || having || !frame.aggregates.empty();
  Clause qualify_clause = kQualify;
  if (is_grouped) qualify_clause.aliases = Aliases::kUnlessGroupingColumn;
  const ExprPtr qualify = bind_clause(frame, select, Kind::kQualify, qualify_clause);
  Ordering ordering(frame, query, outputs, true);

  PlanBuilder& plan = frame.plan;
  filter_in_steps(plan, where);
  // The clauses bound last may have added the first aggregate.
  if (is_grouped || !frame.aggregates.empty() || !frame.grouping_calls.empty()) {
    plan_grouping(frame, grouping);
  }
  filter_in_steps(plan, having);
  plan_windows(frame);
  filter_in_steps(plan, qualify);

  std::vector<PlanBuilder::Kept> selected;
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].id = plan.compute(references[i])->column();
    selected.emplace_back(references[i]->column(), outputs[i].id);
  }
  if (select.has(Flag::kDistinct)) {
    plan.stack(logical::Aggregate{without_repeats(ids_of(outputs))});
    plan.keep_only(selected, "must be selected to order the rows of SELECT DISTINCT");
  }
  ordering.compute_keys();
  separate_repeats(context, plan, outputs);
  plan.stack(logical::Block{block});
  ordering.stack();
  context.block(block).outputs = outputs;
  return {plan.finish(), std::move(outputs)};
}

BoundQuery order_rows(Context& context, Environment environment, BoundQuery body,
                      const Node& query) {
  if (!query.find(Kind::kOrderBy) && !query.find(Kind::kSortBy) &&
      !query.find(Kind::kDistributeBy)) {
    return body;
  }
  Scope scope;
  for (const OutputColumn& output : body.outputs)
    scope.add({output.name, context.reference(output.id)});
  Frame frame(context, environment, scope, query.span);
  frame.start(std::move(body.plan));
  Ordering ordering(frame, &query, body.outputs, false);
  ordering.compute_keys();
  ordering.stack();
  return {frame.plan.finish(), std::move(body.outputs)};
}

}  // namespace sqlc::binder
