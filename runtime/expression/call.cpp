#include "runtime/expression/call.h"

#include "runtime/expression/expr.h"
#include "runtime/expression/function.h"
#include "runtime/expression/operators.h"

namespace sqlc {

ScalarBody body_of(const Expr& expr) {
  if (expr.kind == ExprKind::kCall) return expr.function().body;
  if (expr.kind == ExprKind::kCast) return functions::cast_body(expr.args[0]->type, expr.type);
  return functions::arithmetic_body(expr);
}

bool takes_nulls(const Expr& expr) {
  return expr.kind == ExprKind::kCall && expr.function().takes_nulls;
}

bool has_formula(const Expr& expr) {
  return expr.kind == ExprKind::kCall && expr.function().formula != nullptr;
}

bool may_return_null(const Expr& expr) {
  if (expr.null_on_error) return true;
  if (expr.kind == ExprKind::kCall) return expr.function().may_return_null;
  // NaN and the infinities have no decimal.
  return expr.kind == ExprKind::kCast && expr.args[0]->type.is_real() && expr.type.is_decimal();
}

CallSite call_site_of(const Expr& expr) {
  CallSite site{.result_type = expr.type, .span = expr.span, .null_on_error = expr.null_on_error};
  site.arg_types.reserve(expr.args.size());
  for (const ExprPtr& arg : expr.args) site.arg_types.push_back(arg->type);
  return site;
}

}  // namespace sqlc
