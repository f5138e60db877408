#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/expression/body.h"
#include "runtime/expression/evaluator.h"
#include "runtime/expression/operators.h"
#include "runtime/types/decimal.h"

namespace sqlc::functions {
namespace {

using enum ExprKind;

constexpr bool divides(ExprKind kind) {
  return kind == kDivide || kind == kIntegerDivide || kind == kRemainder;
}

std::unexpected<Failed> division_by_zero(Call& call, ExprKind kind, const Scalar& dividend) {
  return fail(call, "division by zero: {} {} 0", Shown{call.site->arg_types[0], dividend},
              operator_symbol(kind));
}

std::unexpected<Failed> overflow(Call& call, ExprKind kind, const Scalar& a, const Scalar& b) {
  const std::vector<Type>& types = call.site->arg_types;
  return fail(call, "overflow: {} {} {} does not fit in {}", Shown{types[0], a},
              operator_symbol(kind), Shown{types[1], b}, call.site->result_type);
}

[[gnu::always_inline]] inline std::optional<Int128> decimal_result(ExprKind kind, Decimal a,
                                                                   Decimal b, int scale) {
  switch (kind) {
    case kAdd:
      return add(a, b, scale);
    case kSubtract:
      return add(a, {-b.digits, b.scale}, scale);
    case kMultiply:
      return multiply(a, b, scale);
    case kDivide:
      return divide(a, b, scale);
    case kIntegerDivide:
      return divide(a, b, 0, Rounding::kTowardZero);
    default:
      return remainder(a, b, scale);
  }
}

template <ExprKind Kind>
Int128 integer_result(int64_t a, int64_t b) {
  if constexpr (Kind == kAdd) return Int128{a} + b;
  if constexpr (Kind == kSubtract) return Int128{a} - b;
  if constexpr (Kind == kMultiply) return Int128{a} * b;
  // The processor traps on the least integer divided by -1.
  if constexpr (Kind == kRemainder) return b == -1 ? 0 : a % b;
  return b == -1 ? -Int128{a} : a / b;
}

template <ExprKind Kind, bool Decimals>
Checked<Int128> exact_arithmetic(Call& call, const Scalar& a, const Scalar& b) {
  if (divides(Kind) && b.integer == 0) return division_by_zero(call, Kind, a);
  const CallSite& site = *call.site;
  const std::optional<Int128> result =
      Decimals
          ? decimal_result(Kind, {a.integer, site.arg_types[0].scale()},
                           {b.integer, site.arg_types[1].scale()}, site.result_type.scale())
          : integer_result<Kind>(static_cast<int64_t>(a.integer), static_cast<int64_t>(b.integer));
  if (result && fits(site.result_type, *result)) return *result;
  return overflow(call, Kind, a, b);
}

template <ExprKind Kind>
double real_result(double a, double b) {
  if constexpr (Kind == kAdd) return a + b;
  if constexpr (Kind == kSubtract) return a - b;
  if constexpr (Kind == kMultiply) return a * b;
  if constexpr (Kind == kRemainder) return std::fmod(a, b);
  return a / b;
}

template <ExprKind Kind>
Checked<double> real_arithmetic(Call& call, const Scalar& a, const Scalar& b) {
  if (divides(Kind) && b.real == 0) return division_by_zero(call, Kind, a);
  const double result = real_result<Kind>(a.real, b.real);
  // A double has over twice a float's digits, so rounding twice gives the float's own result.
  return call.site->result_type == TypeId::kFloat ? static_cast<float>(result) : result;
}

double negate_real(double value) { return -value; }

Checked<Int128> negate_exact(Call& call, const Scalar& value) {
  const Type from = call.site->arg_types[0];
  const Type to = call.site->result_type;
  const std::optional<Int128> result = rescale({-value.integer, from.scale()}, to.scale());
  if (result && fits(to, *result)) return *result;
  return fail(call, "overflow: -({}) does not fit in {}", Shown{from, value}, to);
}

template <ExprKind Kind>
ScalarBody binary_body(const Expr& expr) {
  if (expr.type.is_real()) return kBody<real_arithmetic<Kind>>;
  const bool decimals =
      expr.type.is_decimal() || expr.args[0]->type.is_decimal() || expr.args[1]->type.is_decimal();
  return decimals ? kBody<exact_arithmetic<Kind, true>> : kBody<exact_arithmetic<Kind, false>>;
}

// The greatest magnitude that an exact operand can have.
Decimal largest(const Expr& operand) {
  const int scale = operand.type.scale();
  if (operand.is_literal()) return {magnitude(operand.value().as_integer()), scale};
  Int128 digits = -operand.type.range().min;
  if (operand.kind == kCast && operand.type.is_exact_number() &&
      operand.args[0]->type.is_integer()) {
    digits = std::min(digits, rescale(largest(*operand.args[0]), scale).value_or(digits));
  }
  if (operand.kind == kRemainder && operand.args[1]->is_literal()) {
    digits = std::min(digits, rescale(largest(*operand.args[1]), scale).value_or(digits));
  }
  return {digits, scale};
}

bool is_nonzero_literal(const Expr& expr) {
  if (!expr.is_literal()) return false;
  return expr.type.is_real() ? expr.value().as_real() != 0 : expr.value().as_integer() != 0;
}

}  // namespace

ScalarBody arithmetic_body(const Expr& expr) {
  switch (expr.kind) {
    case kNegate:
      return expr.type.is_real() ? kBody<negate_real> : kBody<negate_exact>;
    case kAdd:
      return binary_body<kAdd>(expr);
    case kSubtract:
      return binary_body<kSubtract>(expr);
    case kMultiply:
      return binary_body<kMultiply>(expr);
    case kDivide:
      return binary_body<kDivide>(expr);
    case kIntegerDivide:
      return binary_body<kIntegerDivide>(expr);
    default:
      return binary_body<kRemainder>(expr);
  }
}

bool arithmetic_can_fail(const Expr& expr) {
  if (divides(expr.kind) && !is_nonzero_literal(*expr.args[1])) return true;
  if (expr.type.is_real()) return false;
  const int scale = expr.type.scale();
  const auto holds = [&](std::optional<Int128> digits) {
    return digits && fits(expr.type, *digits);
  };
  const Decimal a = largest(*expr.args.front());
  const Decimal b = largest(*expr.args.back());
  if (expr.kind == kNegate) return !holds(rescale(a, scale));
  if (expr.kind == kRemainder) {
    return expr.type.is_decimal() && !holds(rescale(a, scale)) && !holds(rescale(b, scale));
  }
  return !holds(decimal_result(expr.kind == kSubtract ? kAdd : expr.kind, a, b, scale));
}

}  // namespace sqlc::functions
