#include "frontend/binder/writes.h"

#include <algorithm>

#include "frontend/binder/expressions.h"
#include "frontend/binder/from.h"
#include "frontend/binder/lengths.h"
#include "frontend/binder/queries.h"
#include "frontend/binder/schemas.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

// A write that leaves the table as it is.
bound::WriteTable open_for_writing(const Context& context, const Node& path) {
  const CatalogEntry& entry = context.find_entry(path);
  auto table = std::dynamic_pointer_cast<const ResidentTable>(entry.table);
  if (!table) {
    throw Diagnostic(ErrorKind::kBind, path.span, "'{}' is {}, and cannot be changed", entry.name,
                     entry.view ? "a view" : "read from files")
        .advise(entry.view ? "" : fmt::format("CACHE TABLE {} loads it as a table", entry.name));
  }
  return {.name = entry.name,
          .schema = table->schema(),
          .bucketing = table->bucketing(),
          .append_to = table,
          .temporary = entry.temporary,
          .change = bound::WriteTable::Change::kWritten,
          .earlier_rows = table->rows()};
}

// Moves output i to position targets[i], and fills the other columns with NULL.
BoundQuery spread(Context& context, BoundQuery rows, const std::vector<size_t>& targets,
                  const Schema& schema) {
  std::vector<std::optional<OutputColumn>> placed(schema.size());
  for (size_t i = 0; i < targets.size(); ++i) placed[targets[i]] = rows.outputs[i];
  rows.outputs.clear();
  auto* constants = rows.plan->as<logical::Values>();
  logical::Map nulls;
  for (size_t i = 0; i < schema.size(); ++i) {
    const Field& field = schema[i];
    rows.outputs.push_back(placed[i] ? *placed[i]
                                     : OutputColumn{field.name, context.add_column(field.type)});
    if (placed[i]) continue;
    if (constants == nullptr) {
      nulls.assignments.push_back({rows.outputs.back().id, make_literal(Value::null(field.type))});
      continue;
    }
    constants->columns.push_back(rows.outputs.back().id);
    for (std::vector<Value>& row : constants->rows) row.push_back(Value::null(field.type));
  }
  if (!nulls.assignments.empty()) rows.plan = make_node(std::move(nulls), std::move(rows.plan));
  return rows;
}

void assign_columns(Context& context, const Node& node, Frame& frame, const ExprPtr& condition,
                    std::vector<OutputColumn>& outputs) {
  for (const Node& assignment : node.children) {
    if (assignment.kind != Kind::kAssignment) continue;
    const ExprPtr old = bind_expression(frame, assignment[0], {"SET"});
    const auto output = std::ranges::find_if(outputs, [&](const OutputColumn& column) {
      return old->is_column() && column.id == old->column();
    });
    if (output == outputs.end()) {
      throw Diagnostic(ErrorKind::kBind, assignment[0].span,
                       "expected a column that is not yet assigned");
    }
    const ExprPtr value = fit_column(bind_expression(frame, assignment[1], {"SET"}),
                                     context.declared_type(*old), assignment.span);
    output->id = frame.plan.assign(frame.plan.compute(
        make_expr(ExprKind::kCase, old->type, {condition, value, old}, assignment.span)));
  }
}

std::vector<size_t> partition_columns(const Schema& schema, const Node& value) {
  const std::span names =
      value.kind == Kind::kNames ? std::span(value.children) : std::span(&value, 1);
  std::vector<size_t> columns = FieldIndex(schema, value.span).find(names);
  if (columns.size() == schema.size()) {
    throw Diagnostic(ErrorKind::kBind, value.span, "PARTITION_BY leaves no column for the files");
  }
  return columns;
}

}  // namespace

bound::WriteTable bind_insert(Context& context, const Node& node) {
  bound::WriteTable write = open_for_writing(context, node[0]);
  if (node.has(Flag::kReplace)) write.append_to = nullptr;
  const Node& query = *node.find(Kind::kQuery);
  const Node* names = node.find(Kind::kNames);
  if (names == nullptr) {
    write.rows = context.finish(bind_inserted_rows(context, query, types_of(write.schema)));
    return write;
  }
  const std::vector<size_t> targets = FieldIndex(write.schema, names->span).find(names->children);
  std::vector<Type> types;
  types.reserve(targets.size());
  for (const size_t target : targets) types.push_back(write.schema[target].type);
  write.rows = context.finish(
      spread(context, bind_inserted_rows(context, query, types), targets, write.schema));
  return write;
}

// DELETE and UPDATE write the table anew.
bound::WriteTable bind_change(Context& context, const Node& node) {
  bound::WriteTable write = open_for_writing(context, node[0][0]);
  write.append_to = nullptr;
  write.change = bound::WriteTable::Change::kLeftOut;
  const Node* where = node.find(Kind::kWhere);
  if (node.kind == Kind::kDelete && where == nullptr) return write;

  BoundFrom table = bind_lone_relation(context, node[0]);
  Frame frame(context, {}, table.scope, node.span);
  frame.start(std::move(table.plan));
  std::vector<OutputColumn> outputs;
  for (const ScopeColumn& column : table.scope.columns())
    outputs.push_back({column.name, column.value->column()});
  const ExprPtr condition = where != nullptr ? bind_condition(frame, (*where)[0], {"WHERE"})
                                             : make_literal(Value::boolean(true));
  if (node.kind == Kind::kUpdate) {
    const ColumnId is_updated = frame.plan.define(condition);
    assign_columns(context, node, frame, context.reference(is_updated), outputs);
    outputs.push_back({"updated", is_updated});
    write.change = bound::WriteTable::Change::kFlagged;
  } else {
    const ExprPtr is_deleted = typing::operation(
        ExprKind::kCoalesce, {condition, make_literal(Value::boolean(false))}, node.span);
    frame.plan.filter(typing::operation(ExprKind::kNot, {is_deleted}, node.span));
  }
  write.rows = context.finish({frame.plan.finish(), std::move(outputs)});
  return write;
}

bound::Copy bind_copy(Context& context, const Node& node) {
  BoundQuery rows = node[0].kind == Kind::kQuery ? bind_query(context, {}, node[0])
                                                 : read_whole(context, node[0]);
  bound::Copy copy{.path = node.text};
  absl::flat_hash_set<std::string_view> given;
  for (const Node& option : std::span(node.children).subspan(1)) {
    const Node& value = option[0];
    if (!given.insert(option.text).second) {
      throw Diagnostic(ErrorKind::kBind, option.span, "option '{}' is given twice", option.text);
    }
    if (option.text == "partition_by") {
      copy.partition_columns = partition_columns(schema_of(context, rows), value);
    } else if (value.kind == Kind::kNames) {
      throw Diagnostic(ErrorKind::kBind, value.span, "only PARTITION_BY takes a list");
    } else {
      copy.options.emplace(option.text, value.text);
    }
  }
  copy.query = context.finish(std::move(rows));
  return copy;
}

}  // namespace sqlc::binder
