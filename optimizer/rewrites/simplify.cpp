#include "optimizer/rewrites/simplify.h"

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/typing.h"

namespace sqlc::rewrites {
namespace {

bool is_null_literal(const ExprPtr& expr) { return expr->is_literal() && expr->value().is_null(); }

ExprPtr fold_constant(const Expr& expr) {
  if (!std::ranges::all_of(expr.args, &Expr::is_literal) || !is_deterministic(expr)) return nullptr;
  try {
    return make_literal(evaluate_constant(expr), expr.span);
  } catch (const Diagnostic&) {
    return nullptr;  // It is an error only if a row reaches it.
  }
}

bool is_pinned(const Expr& expr) {
  return !any_node(expr, [](const Expr& node) {
    if (!node.is_parameter()) return false;
    const Parameter& parameter = node.parameter();
    return parameter.formula ? !is_pinned(*parameter.formula)
                             : !parameter.pinned || !parameter.given;
  });
}

// The plan holds only for the given value anyway.
ExprPtr fold_pinned(const Expr& parameter) {
  if (!is_pinned(parameter) || fails_as_given(parameter)) return nullptr;
  return make_literal(evaluate_constant(parameter), parameter.span);
}

// What depends only on parameters is computed once for each run.
ExprPtr fold_parameters(const ExprPtr& expr) {
  const auto is_fixed = [](const ExprPtr& arg) { return arg->is_literal() || arg->is_parameter(); };
  if (!std::ranges::all_of(expr->args, is_fixed) ||
      std::ranges::none_of(expr->args, &Expr::is_parameter) || !is_deterministic(*expr) ||
      fails_as_given(*expr)) {
    return nullptr;
  }
  return make_formula(expr);
}

ExprPtr fold_null_operand(const Expr& expr) {
  if (std::ranges::none_of(expr.args, is_null_literal) || !propagates_nulls(expr, {}))
    return nullptr;
  return make_literal(Value::null(expr.type), expr.span);
}

// Drops the arms that are never taken.
ExprPtr simplify_case(const Expr& expr) {
  std::vector<ExprPtr> args;
  ExprPtr otherwise = expr.args.back();
  for (size_t arm = 0; arm + 1 < expr.args.size(); arm += 2) {
    if (is_true(*expr.args[arm])) {
      otherwise = expr.args[arm + 1];
      break;
    }
    if (!expr.args[arm]->is_literal())
      args.insert(args.end(), {expr.args[arm], expr.args[arm + 1]});
  }
  if (args.empty()) return otherwise;
  args.push_back(std::move(otherwise));
  return args.size() == expr.args.size() ? nullptr : with_args(expr, std::move(args));
}

ExprPtr simplify_coalesce(const Expr& expr) {
  std::vector<ExprPtr> args;
  for (const ExprPtr& arg : expr.args) {
    if (is_null_literal(arg)) continue;
    args.push_back(arg);
    if (arg->is_literal()) break;
  }
  if (args.size() == 1) return args.front();
  return args.size() == expr.args.size() ? nullptr : with_args(expr, std::move(args));
}

ExprPtr simplify_in_list(const Expr& expr) {
  const InList& list = expr.list();
  if (list.values.size() != 1 || list.has_null) return nullptr;
  return make_expr(ExprKind::kEqual, expr.type, {expr.args[0], make_literal(list.values.front())},
                   expr.span);
}

// `x IS NOT DISTINCT FROM NULL` is `x IS NULL`.
ExprPtr simplify_not_distinct(const Expr& expr) {
  for (const size_t side : {0, 1}) {
    if (is_null_literal(expr.args[side])) {
      return make_condition(ExprKind::kIsNull, {expr.args[1 - side]});
    }
  }
  return nullptr;
}

// `lower(s) LIKE 'a%'` is `s ILIKE 'a%'`, which rejects most texts without changing their case.
ExprPtr simplify_like(const Expr& expr) {
  if (!expr.is_call("like") || expr.null_on_error || !expr.args[0]->is_call("lower") ||
      !expr.args[1]->is_literal())
    return nullptr;
  const ExprPtr& pattern = expr.args[1];
  if (!same_expr(*pattern, *folded(typing::call("lower", {pattern}, expr.span)))) return nullptr;
  return typing::call("ilike", {expr.args[0]->args[0], pattern}, expr.span);
}

ExprPtr simplify_node(const ExprPtr& node) {
  const Expr& expr = *node;
  if (expr.is_literal() || expr.is_column()) return nullptr;
  if (expr.is_parameter()) return fold_pinned(expr);
  if (ExprPtr folded = fold_constant(expr)) return folded;
  if (ExprPtr folded = fold_null_operand(expr)) return folded;
  if (ExprPtr formula = fold_parameters(node)) return formula;
  if (ExprPtr unwrapped = unwrap_cast(expr)) {
    ExprPtr simpler = simplify_node(unwrapped);
    return simpler ? simpler : unwrapped;
  }
  switch (expr.kind) {
    case ExprKind::kCast:
      return expr.args[0]->type == expr.type ? expr.args[0] : nullptr;
    case ExprKind::kCall:
      return simplify_like(expr);
    case ExprKind::kCase:
      return simplify_case(expr);
    case ExprKind::kCoalesce:
      return simplify_coalesce(expr);
    case ExprKind::kInList:
      return simplify_in_list(expr);
    case ExprKind::kNotDistinct:
      return simplify_not_distinct(expr);
    default:
      return simplify_logic(expr);
  }
}

// `x = y OR (x IS NULL AND y IS NULL)` is true just when `x <=> y` is, which can be a join's key.
ExprPtr as_null_safe_equality(const ExprPtr& conjunct) {
  if (conjunct->kind != ExprKind::kOr || conjunct->args.size() != 2) return conjunct;
  const size_t place = conjunct->args[0]->kind == ExprKind::kEqual ? 0 : 1;
  const Expr& equality = *conjunct->args[place];
  const Expr& both = *conjunct->args[1 - place];
  if (equality.kind != ExprKind::kEqual || both.kind != ExprKind::kAnd || both.args.size() != 2)
    return conjunct;
  const auto tests = [&](size_t test, size_t operand) {
    return both.args[test]->kind == ExprKind::kIsNull &&
           same_expr(*both.args[test]->args[0], *equality.args[operand]);
  };
  const bool tests_both = (tests(0, 0) && tests(1, 1)) || (tests(0, 1) && tests(1, 0));
  return tests_both && is_deterministic(equality)
             ? make_condition(ExprKind::kNotDistinct, equality.args)
             : conjunct;
}

}  // namespace

ExprPtr simplify(const ExprPtr& expr) {
  return expr->is_column() ? expr : transform(expr, simplify_node);
}

std::vector<ExprPtr> simplify_conjuncts(const std::vector<ExprPtr>& conjuncts) {
  std::vector<ExprPtr> simple;
  for (const ExprPtr& conjunct : conjuncts) {
    for (ExprPtr& part : conjuncts_of(simplify(conjunct))) {
      if (is_true(*part)) continue;
      if (part->is_literal()) return {make_boolean(false)};
      simple.push_back(as_null_safe_equality(part));
    }
  }
  return simple;
}

}  // namespace sqlc::rewrites
