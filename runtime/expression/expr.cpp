#include "runtime/expression/expr.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>

#include "runtime/expression/function.h"
#include "runtime/types/hash.h"

namespace sqlc {
namespace {

// Only a node with operands and several owners can cost more than one visit.
bool worth_remembering(const ExprPtr& expr) { return !expr->args.empty() && expr.use_count() > 1; }

bool same_payload(const Expr& a, const Expr& b) {
  if (a.is_parameter() && a.parameter().formula && b.parameter().formula) {
    return same_expr(*a.parameter().formula, *b.parameter().formula);
  }
  if (a.kind != ExprKind::kInList) return a.payload == b.payload;
  return a.list().has_null == b.list().has_null && a.list().values == b.list().values;
}

size_t hash_to_depth(const Expr& expr, int depth) {
  size_t hash = std::to_underlying(expr.kind);
  if (expr.is_literal()) hash += expr.value().hash() << 8U;
  if (expr.is_column()) hash += size_t{std::to_underlying(expr.column())} << 8U;
  if (expr.is_parameter()) hash += expr.parameter().index << 8U;
  if (depth == 0) return hash_word(hash);
  for (const ExprPtr& arg : expr.args) hash = hash_word(hash) + hash_to_depth(*arg, depth - 1);
  return hash_word(hash);
}

}  // namespace

ExprPtr make_literal(Value value, Span span) {
  const Type type = value.type();
  return std::make_shared<Expr>(Expr{ExprKind::kLiteral, type, span, {}, std::move(value)});
}

ExprPtr make_column(ColumnId id, Type type, Span span) {
  return std::make_shared<Expr>(Expr{ExprKind::kColumn, type, span, {}, id});
}

ExprPtr make_parameter(ParameterPtr parameter, Span span) {
  const Type type = parameter->type;
  return std::make_shared<Expr>(Expr{ExprKind::kParameter, type, span, {}, std::move(parameter)});
}

ExprPtr make_formula(ExprPtr formula) {
  const Span span = formula->span;
  Parameter parameter{.type = formula->type, .formula = std::move(formula)};
  return make_parameter(std::make_shared<const Parameter>(std::move(parameter)), span);
}

ExprPtr make_expr(ExprKind kind, Type type, std::vector<ExprPtr> args, Span span) {
  return std::make_shared<Expr>(Expr{kind, type, span, std::move(args)});
}

bool Expr::is_call(std::string_view function_name) const {
  return kind == ExprKind::kCall && function().name == function_name;
}

ExprPtr make_call(const ScalarFunction& function, Type type, std::vector<ExprPtr> args, Span span) {
  return std::make_shared<Expr>(Expr{ExprKind::kCall, type, span, std::move(args), &function});
}

ExprPtr make_in_list(ExprPtr operand, std::vector<Value> values, Span span) {
  const auto order = [storage = operand->type.storage()](const Value& a, const Value& b) {
    return compare(storage, a.scalar(), b.scalar());
  };
  const bool has_null = std::erase_if(values, std::mem_fn(&Value::is_null)) > 0;
  std::ranges::sort(values, [&](const Value& a, const Value& b) { return order(a, b) < 0; });
  const auto repeats =
      std::ranges::unique(values, [&](const Value& a, const Value& b) { return order(a, b) == 0; });
  values.erase(repeats.begin(), repeats.end());
  auto list = std::make_shared<const InList>(std::move(values), has_null);
  return std::make_shared<Expr>(
      Expr{ExprKind::kInList, TypeId::kBoolean, span, {std::move(operand)}, std::move(list)});
}

ExprPtr make_and(std::vector<ExprPtr> operands) {
  if (operands.empty()) return make_literal(Value::boolean(true));
  if (operands.size() == 1) return operands.front();
  return make_expr(ExprKind::kAnd, TypeId::kBoolean, std::move(operands));
}

ExprPtr with_args(const Expr& expr, std::vector<ExprPtr> args) {
  return std::make_shared<Expr>(
      Expr{expr.kind, expr.type, expr.span, std::move(args), expr.payload, expr.null_on_error});
}

std::vector<ExprPtr> conjuncts_of(const ExprPtr& condition) {
  if (condition->kind != ExprKind::kAnd) return {condition};
  std::vector<ExprPtr> conjuncts;
  for (const ExprPtr& arg : condition->args) conjuncts.append_range(conjuncts_of(arg));
  return conjuncts;
}

ExprKind mirrored(ExprKind comparison) {
  switch (comparison) {
    case ExprKind::kLess:
      return ExprKind::kGreater;
    case ExprKind::kLessEqual:
      return ExprKind::kGreaterEqual;
    case ExprKind::kGreater:
      return ExprKind::kLess;
    case ExprKind::kGreaterEqual:
      return ExprKind::kLessEqual;
    default:
      return comparison;
  }
}

std::vector<ColumnId> columns_of(const Expr& expr) {
  std::vector<ColumnId> columns;
  any_node(expr, [&](const Expr& node) {
    if (node.is_column()) columns.push_back(node.column());
    return false;
  });
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  return columns;
}

bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  absl::flat_hash_set<const Expr*> seen;
  const auto visit = [&](this const auto& self, const Expr& node) -> bool {
    return test(node) || std::ranges::any_of(node.args, [&](const ExprPtr& arg) {
             return (!worth_remembering(arg) || seen.insert(arg.get()).second) && self(*arg);
           });
  };
  return visit(expr);
}

ExprPtr transform(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  absl::flat_hash_map<const Expr*, ExprPtr> done;
  const auto visit = [&](this const auto& self, const ExprPtr& node) -> ExprPtr {
    const bool remember = worth_remembering(node);
    if (const auto found = done.find(node.get()); found != done.end()) return found->second;
    std::vector<ExprPtr> args;
    args.reserve(node->args.size());
    for (const ExprPtr& arg : node->args) args.push_back(self(arg));
    ExprPtr result = args == node->args ? node : with_args(*node, std::move(args));
    if (ExprPtr replacement = replace(result)) result = std::move(replacement);
    if (remember) done.emplace(node.get(), result);
    return result;
  };
  return visit(expr);
}

bool same_expr(const Expr& a, const Expr& b) {
  absl::flat_hash_set<std::pair<const Expr*, const Expr*>> compared;
  const auto same = [&](this const auto& self, const Expr& x, const Expr& y) -> bool {
    if (&x == &y) return true;
    if (x.kind != y.kind || x.type != y.type || x.null_on_error != y.null_on_error) return false;
    return same_payload(x, y) &&
           std::ranges::equal(x.args, y.args, [&](const ExprPtr& p, const ExprPtr& q) {
             // A pair that differed would have ended the whole comparison.
             if (worth_remembering(p) && !compared.emplace(p.get(), q.get()).second) return true;
             return self(*p, *q);
           });
  };
  return same(a, b);
}

size_t hash_expr(const Expr& expr) { return hash_to_depth(expr, 4); }

}  // namespace sqlc
