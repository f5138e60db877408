#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/expression/expr.h"

// The implicit conversions that the type rules share.
namespace sqlc::typing {

constexpr bool is_datetime(Type type) {
  return type == TypeId::kDate || type == TypeId::kTimestamp;
}

// The decimal type that holds every value of an exact type.
Type as_decimal(Type type);
// The narrowest type that both convert to, if there is one.
std::optional<Type> wider_type(Type a, Type b);
// Whether INSERT converts between the types. A function's argument also converts from a string.
bool can_assign(Type from, Type to);

// The same value in another type, if that has it. There must be a cast between the types.
std::optional<Value> exactly_as(const Value& value, Type type);

// A cast that the rules have allowed. A literal becomes another literal, unless that fails.
ExprPtr coerce(ExprPtr operand, Type to);
// Coerces the operands to their common type, and returns it.
Type unify(std::span<ExprPtr> operands, Span span);

// Arithmetic where an operand is a date, a timestamp or an interval. Null if there is none such.
ExprPtr datetime_arithmetic(ExprKind kind, const ExprPtr& left, const ExprPtr& right, Span span);

}  // namespace sqlc::typing
