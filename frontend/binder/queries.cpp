#include "frontend/binder/queries.h"

#include <algorithm>
#include <limits>

#include "frontend/binder/ctes.h"
#include "frontend/binder/expressions.h"
#include "frontend/binder/from.h"
#include "frontend/binder/lengths.h"
#include "frontend/binder/select.h"
#include "frontend/binder/set_operations.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/parameters.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

// A run of constant rows becomes data. Each other row is a query of its own, in a union with them.
class ValuesBinder {
 public:
  // Without `targets`, each column gets the common type of its values.
  ValuesBinder(Context& context, Environment environment, const Node& values,
               std::span<const Type> targets)
      : context_(context),
        values_(values),
        targets_(targets),
        frame_(context, environment, nothing_, values.span) {
    frame_.clause = {"VALUES"};
  }

  BoundQuery bind() {
    const Node* alias =
        values_.children.back().kind == Kind::kAlias ? &values_.children.back() : nullptr;
    const std::span<const Node> rows =
        std::span(values_.children).first(values_.children.size() - (alias ? 1 : 0));
    const size_t width = targets_.empty() ? cells_of(rows.front()).size() : targets_.size();
    limits::kWidth.check(width, rows.front().span);
    constants_.rows.reserve(rows.size());
    for (const Node& row : rows) {
      check_width(cells_of(row).size(), width, row.span);
      bind_row(row);
    }
    end_constant_rows();

    BoundQuery result = union_all(context_, std::move(parts_), values_.span);
    if (alias != nullptr) rename(result.outputs, alias->find(Kind::kNames));
    return result;
  }

 private:
  static std::span<const Node> cells_of(const Node& row) {
    if (row.kind != Kind::kRow) return {&row, 1};
    if (row.children.empty()) throw Diagnostic(ErrorKind::kSyntax, row.span, "this row is empty");
    return row.children;
  }

  static std::string column_name(size_t index) { return fmt::format("col{}", index + 1); }

  void bind_row(const Node& row) {
    cells_.clear();
    for (const Node& cell : cells_of(row)) {
      ExprPtr value = bind_expression(frame_, cell);
      if (!targets_.empty())
        value = fit_column(std::move(value), targets_[cells_.size()], cell.span);
      cells_.push_back(std::move(value));
    }
    if (std::ranges::any_of(cells_, [](const ExprPtr& cell) {
          return !cell->is_literal() &&
                 (any_node(*cell, &Expr::is_column) || reads_open_parameter(*cell));
        })) {
      return add_computed_row();
    }
    std::vector<Value>& values = constants_.rows.emplace_back();
    values.reserve(cells_.size());
    for (const ExprPtr& cell : cells_)
      values.push_back(cell->is_literal() ? cell->value() : evaluate_constant(*cell));
  }

  void add_computed_row() {
    end_constant_rows();
    frame_.plan.set_input(one_row());
    BoundQuery& part = parts_.emplace_back();
    for (const ExprPtr& cell : cells_) {
      part.outputs.push_back(
          {column_name(part.outputs.size()), frame_.plan.assign(frame_.plan.compute(cell))});
    }
    part.plan = frame_.plan.finish();
  }

  void end_constant_rows() {
    if (constants_.rows.empty()) return;
    const size_t width = constants_.rows.front().size();
    std::vector<OutputColumn> outputs;
    for (size_t column = 0; column < width; ++column) {
      std::vector<Type> types;
      for (const std::vector<Value>& row : constants_.rows) {
        if (!std::ranges::contains(types, row[column].type())) types.push_back(row[column].type());
      }
      const Type type = typing::common_type(types, values_.span);
      for (std::vector<Value>& row : constants_.rows) {
        if (row[column].type() == type) continue;
        row[column] =
            evaluate_constant(*typing::cast(make_literal(row[column]), type, values_.span));
      }
      constants_.columns.push_back(context_.add_column(type, column_name(column)));
      outputs.push_back({column_name(column), constants_.columns.back()});
    }
    parts_.push_back({make_node(std::exchange(constants_, {})), std::move(outputs)});
  }

  Context& context_;
  const Node& values_;
  std::span<const Type> targets_;
  Scope nothing_;
  Frame frame_;
  std::vector<ExprPtr> cells_;  // Of the present row.
  logical::Values constants_;
  std::vector<BoundQuery> parts_;
};

bool has_parameter(const Node* node) {
  return node != nullptr && (node->kind == Kind::kParameter ||
                             std::ranges::any_of(node->children, [](const Node& part) {
                               return has_parameter(&part);
                             }));
}

logical::Limit limit_by_parameters(Context& context, const Node* count, const Node* offset) {
  const auto rows = [&](const Node* clause, std::string_view what, int64_t otherwise) {
    return typing::row_count(clause != nullptr
                                 ? bind_without_columns(context, (*clause)[0], what)
                                 : make_literal(Value::integer(TypeId::kBigInt, otherwise)));
  };
  const ExprPtr most = rows(count, "LIMIT", std::numeric_limits<int64_t>::max());
  const ExprPtr begin = rows(offset, "OFFSET", 0);
  return {.begin = begin, .end = offset != nullptr ? typing::add_row_counts(begin, most) : most};
}

// A parameter that a query passes on as it is must fit its column, as it must in VALUES.
void check_inserted_parameters(const BoundQuery& rows, std::span<const Type> types) {
  const auto check = [&](this const auto& self, const logical::Node& node, ColumnId id,
                         Type type) -> void {
    if (const auto* map = node.as<logical::Map>()) {
      const auto found = std::ranges::find(map->assignments, id, &logical::Assignment::column);
      if (found != map->assignments.end()) {
        const ExprPtr& value = found->value;
        if (value->is_column()) return self(node, value->column(), type);
        if (!value->is_parameter()) return;
        const ExprPtr stored = fit_column(value, type, value->span);
        if (!reads_open_parameter(*stored)) evaluate_constant(*stored);
        return;
      }
    }
    const auto* all = node.as<logical::UnionAll>();
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const size_t place =
          all != nullptr ? std::ranges::find(all->columns, id) - all->columns.begin() : 0;
      const bool is_renamed = all != nullptr && place < all->columns.size();
      self(*node.inputs[input], is_renamed ? all->sources[input][place] : id, type);
    }
  };
  for (size_t i = 0; i < std::min(types.size(), rows.outputs.size()); ++i)
    check(*rows.plan, rows.outputs[i].id, types[i]);
}

NodePtr limit_rows(Context& context, NodePtr plan, const Node& query) {
  const Node* count = query.find(Kind::kLimit);
  const Node* offset = query.find(Kind::kOffset);
  if (count == nullptr && offset == nullptr) return plan;
  if (has_parameter(count) || has_parameter(offset)) {
    return make_node(limit_by_parameters(context, count, offset), std::move(plan));
  }
  logical::Limit limit{.span = (count != nullptr ? count : offset)->span};
  if (count != nullptr) limit.count = bind_integer(context, (*count)[0], "LIMIT", 0);
  if (offset != nullptr) limit.offset = bind_integer(context, (*offset)[0], "OFFSET", 0);
  return make_node(limit, std::move(plan));
}

}  // namespace

BoundQuery bind_query(Context& context, Environment environment, const Node& query) {
  // A query takes as much of the stack as several operators do.
  const Context::Descent descent(context, query.span, 3);
  WithClause with(context, environment, query.find(Kind::kWith));
  const Environment inner = with.environment();
  BoundQuery result = query[0].kind == Kind::kSelect
                          ? bind_select(context, inner, query[0], &query)
                          : order_rows(context, inner, bind_body(context, inner, query[0]), query);
  result.plan = with.wrap(limit_rows(context, std::move(result.plan), query));
  return result;
}

BoundQuery bind_body(Context& context, Environment environment, const Node& body) {
  const Context::Descent descent(context, body.span);
  switch (body.kind) {
    case Kind::kQuery:
      return bind_query(context, environment, body);
    case Kind::kSelect:
      return bind_select(context, environment, body, nullptr);
    case Kind::kValues:
      return ValuesBinder(context, environment, body, {}).bind();
    default:
      return bind_set_operation(context, environment, body);
  }
}

BoundQuery bind_inserted_rows(Context& context, const Node& query, std::span<const Type> types) {
  if (query.children.size() == 1 && query[0].kind == Kind::kValues) {
    return ValuesBinder(context, {}, query[0], types).bind();
  }
  BoundQuery rows = bind_query(context, {}, query);
  if (!context.query().parameters.empty()) check_inserted_parameters(rows, types);
  convert(context, rows, types, fit_column, query.span);
  return rows;
}

}  // namespace sqlc::binder
