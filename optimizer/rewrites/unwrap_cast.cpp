#include <cmath>
#include <optional>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/restriction.h"
#include "optimizer/rewrites/simplify.h"
#include "runtime/types/calendar.h"

namespace sqlc::rewrites {
namespace {

using calendar::kMicrosPerDay;
// A DOUBLE holds every integer up to this.
constexpr Int128 kExactInDouble = Int128{1} << 53U;

// If the cast loses nothing and keeps the order, what it multiplies the stored integer by.
std::optional<Int128> exact_factor(Type from, Type to) {
  if (from == TypeId::kDate && to == TypeId::kTimestamp) return kMicrosPerDay;
  if (from.is_integer() && to == TypeId::kDouble && from.range().max < kExactInDouble) return 1;
  if (!from.is_exact_number() || !to.is_exact_number() || to.scale() < from.scale()) {
    return std::nullopt;
  }
  const Int128 factor = power_of_ten(to.scale() - from.scale());
  const Range fitting{to.range().min / factor, to.range().max / factor};
  return fitting.contains(from.range()) ? std::optional(factor) : std::nullopt;
}

// Where a constant lies among the stored integers of the cast's operand.
struct Position {
  Int128 floor;
  bool exact;
};

Position position_of(const Value& constant, Int128 factor) {
  if (constant.type().is_real()) {
    const double real = constant.as_real();
    const auto limit = static_cast<double>(kExactInDouble);
    if (!(std::abs(real) < limit)) return {real < 0 ? -kExactInDouble : kExactInDouble, false};
    return {static_cast<Int128>(std::floor(real)), std::floor(real) == real};
  }
  const Int128 remainder = constant.as_integer() % factor;
  return {constant.as_integer() / factor - (remainder < 0 ? 1 : 0), remainder == 0};
}

ExprPtr compare_with(const ExprPtr& operand, ExprKind kind, Int128 constant) {
  return make_condition(kind, {operand, make_integer(operand->type, constant)});
}

// `outcome` for every value, and NULL for NULL.
ExprPtr always(bool outcome, const ExprPtr& operand) {
  return compare_with(operand, outcome ? ExprKind::kGreaterEqual : ExprKind::kLess,
                      operand->type.range().min);
}

ExprPtr unwrap_comparison(const ExprPtr& operand, ExprKind kind, Position constant) {
  const Range range = operand->type.range();
  const bool in_range = range.contains(constant.floor);
  if (in_range && constant.exact) return compare_with(operand, kind, constant.floor);
  if (kind == ExprKind::kNotDistinct) return make_boolean(false);
  if (kind == ExprKind::kEqual || kind == ExprKind::kNotEqual) {
    return always(kind == ExprKind::kNotEqual, operand);
  }
  const bool wants_less = kind == ExprKind::kLess || kind == ExprKind::kLessEqual;
  if (!in_range) return always(wants_less == (constant.floor > range.max), operand);
  return compare_with(operand, wants_less ? ExprKind::kLessEqual : ExprKind::kGreater,
                      constant.floor);
}

ExprPtr unwrap_list(const ExprPtr& operand, std::span<const Value> constants, Int128 factor) {
  std::vector<Value> values;
  for (const Value& constant : constants) {
    const auto [floor, exact] = position_of(constant, factor);
    if (exact && operand->type.range().contains(floor)) {
      values.push_back(Value::integer(operand->type, floor));
    }
  }
  return values.empty() ? always(false, operand) : make_in_list(operand, std::move(values));
}

}  // namespace

ExprPtr unwrap_cast(const Expr& expr) {
  const auto restriction = Restriction::of(expr);
  if (!restriction || restriction->subject->kind != ExprKind::kCast) return nullptr;
  const ExprPtr& operand = restriction->subject->args[0];
  const auto factor = exact_factor(operand->type, restriction->subject->type);
  if (!factor) return nullptr;
  if (expr.kind == ExprKind::kInList) return unwrap_list(operand, restriction->values, *factor);
  return unwrap_comparison(operand, restriction->kind,
                           position_of(restriction->values.front(), *factor));
}

}  // namespace sqlc::rewrites
