#include "frontend/binder/set_operations.h"

#include <algorithm>

#include "frontend/binder/queries.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

ExprPtr cast_implicitly(ExprPtr value, Type type, Span span) {
  return typing::cast(std::move(value), type, span);
}

// Of a column whose types are unified. It keeps a length that all operands declare.
Type shared_type(const Context& context, std::span<const BoundQuery> operands, size_t column) {
  const Type type = context.declared_type(operands.front().outputs[column].id);
  const auto agrees = [&](const BoundQuery& operand) {
    return context.declared_type(operand.outputs[column].id).declared_length() ==
           type.declared_length();
  };
  return std::ranges::all_of(operands, agrees) ? type : type.without_length();
}

void unify_types(Context& context, std::vector<BoundQuery>& operands, Span span) {
  std::vector<Type> common;
  std::vector<Type> types(operands.size());
  for (size_t column = 0; column < operands.front().outputs.size(); ++column) {
    for (size_t i = 0; i < operands.size(); ++i)
      types[i] = context.type_of(operands[i].outputs[column].id);
    common.push_back(typing::common_type(types, span));
  }
  for (BoundQuery& operand : operands) convert(context, operand, common, cast_implicitly, span);
}

BoundQuery distinct(BoundQuery query) {
  query.plan =
      make_node(logical::Aggregate{without_repeats(ids_of(query.outputs))}, std::move(query.plan));
  return query;
}

// Numbers the copies of each row, so that ALL can match them one for one.
ColumnId number_copies(Context& context, BoundQuery& query, Span span) {
  const ColumnId number = context.add_column(TypeId::kInt, "copy");
  logical::Window window{.partition = without_repeats(ids_of(query.outputs))};
  window.calls.push_back({.result = number, .kind = logical::WindowKind::kRowNumber, .span = span});
  query.plan = make_node(std::move(window), std::move(query.plan));
  return number;
}

BoundQuery intersect_or_except(Context& context, BoundQuery left, BoundQuery right,
                               const Node& operation) {
  using enum logical::JoinType;
  logical::Join join{.type = operation.kind == Kind::kIntersect ? kLeftSemi : kLeftAnti,
                     .span = operation.span};
  const auto match = [&](ExprKind kind, ColumnId a, ColumnId b) {
    join.conjuncts.push_back(
        typing::operation(kind, {context.reference(a), context.reference(b)}, operation.span));
  };
  for (size_t i = 0; i < left.outputs.size(); ++i) {
    match(ExprKind::kNotDistinct, left.outputs[i].id, right.outputs[i].id);
  }
  if (operation.has(Flag::kAll)) {
    const ColumnId left_copy = number_copies(context, left, operation.span);
    match(ExprKind::kEqual, left_copy, number_copies(context, right, operation.span));
  }
  left.plan = make_node(std::move(join), std::move(left.plan), std::move(right.plan));
  return operation.has(Flag::kAll) ? std::move(left) : distinct(std::move(left));
}

}  // namespace

BoundQuery bind_set_operation(Context& context, Environment environment, const Node& operation) {
  std::vector<BoundQuery> operands;
  for (const Node& operand : operation.children) {
    operands.push_back(bind_body(context, environment, operand));
    check_width(operands.back().outputs.size(), operands.front().outputs.size(), operand.span);
  }
  if (operation.kind == Kind::kUnion) {
    BoundQuery rows = union_all(context, std::move(operands), operation.span);
    return operation.has(Flag::kAll) ? std::move(rows) : distinct(std::move(rows));
  }
  unify_types(context, operands, operation.span);
  return intersect_or_except(context, std::move(operands[0]), std::move(operands[1]), operation);
}

BoundQuery union_all(Context& context, std::vector<BoundQuery> operands, Span span) {
  if (operands.size() == 1) return std::move(operands.front());
  for (const BoundQuery& operand : operands) {
    check_width(operand.outputs.size(), operands.front().outputs.size(), span);
  }
  unify_types(context, operands, span);
  BoundQuery result{make_node(logical::UnionAll{}), operands.front().outputs};
  auto& op = *result.plan->as<logical::UnionAll>();
  for (OutputColumn& output : result.outputs) {
    output.id = context.add_column(shared_type(context, operands, op.columns.size()), output.name);
    op.columns.push_back(output.id);
  }
  for (BoundQuery& operand : operands) {
    op.sources.push_back(ids_of(operand.outputs));
    result.plan->inputs.push_back(std::move(operand.plan));
  }
  return result;
}

void convert(Context& context, BoundQuery& query, std::span<const Type> types,
             Conversion conversion, Span span) {
  check_width(query.outputs.size(), types.size(), span);
  logical::Map casts;
  for (size_t i = 0; i < types.size(); ++i) {
    OutputColumn& output = query.outputs[i];
    const Type present = context.declared_type(output.id);
    const std::optional<DeclaredLength> length = types[i].declared_length();
    if (present == types[i] && (!length || length == present.declared_length())) continue;
    ExprPtr value = conversion(context.reference(output.id, span), types[i], span);
    output.id = context.add_column(types[i], output.name);
    casts.assignments.push_back({output.id, std::move(value)});
  }
  if (!casts.assignments.empty()) query.plan = make_node(std::move(casts), std::move(query.plan));
}

void check_width(size_t found, size_t expected, Span span) {
  if (found == expected) return;
  throw Diagnostic(ErrorKind::kBind, span, "expected {} column{}, but this has {}", expected,
                   expected == 1 ? "" : "s", found);
}

std::vector<Type> types_of(const Context& context, const std::vector<OutputColumn>& outputs) {
  std::vector<Type> types;
  types.reserve(outputs.size());
  for (const OutputColumn& output : outputs) types.push_back(context.type_of(output.id));
  return types;
}

}  // namespace sqlc::binder
