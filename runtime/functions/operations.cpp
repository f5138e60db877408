// The type rules of operators.

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/typing.h"
#include "runtime/types/decimal.h"

namespace sqlc::typing {
namespace {

using enum ExprKind;
using enum TypeId;

[[noreturn]] void reject_operands(ExprKind kind, Type left, Type right, Span span) {
  const bool days_as_number =
      (left == kDayInterval && right.is_number()) || (right == kDayInterval && left.is_number());
  throw Diagnostic(ErrorKind::kBind, span, "cannot apply {} to {} and {}", operator_symbol(kind),
                   left, right)
      .advise(days_as_number ? "datediff(end, start) gives a number of days" : "");
}

Type decimal_result_type(ExprKind kind, Type a, Type b) {
  constexpr int kLeastScale = 6;
  const int whole_a = a.precision() - a.scale();
  const int whole_b = b.precision() - b.scale();
  int whole = std::max(whole_a, whole_b) + 1;
  int scale = std::max(a.scale(), b.scale());
  if (kind == kMultiply) {
    whole = whole_a + whole_b + 1;
    scale = a.scale() + b.scale();
  } else if (kind == kDivide) {
    whole = whole_a + b.scale();
    scale = std::max(kLeastScale, a.scale() + b.precision() + 1);
  } else if (kind == kRemainder) {
    whole = std::min(whole_a, whole_b);
  }
  if (whole + scale <= kMaxDecimalDigits) return Type::decimal(whole + scale, scale);
  return Type::decimal(kMaxDecimalDigits,
                       std::max(kMaxDecimalDigits - whole, std::min(scale, kLeastScale)));
}

ExprPtr decimal_operand(const ExprPtr& operand, Type other) {
  if (operand->type == kNull) return coerce(operand, other);
  if (operand->type.is_integer() && operand->is_literal() && !operand->value().is_null()) {
    const Int128 value = operand->value().as_integer();
    return make_literal(Value::integer(Type::decimal(count_digits(value), 0), value),
                        operand->span);
  }
  return coerce(operand, as_decimal(operand->type));
}

ExprPtr arithmetic(ExprKind kind, const ExprPtr& left, const ExprPtr& right, Span span) {
  if (ExprPtr result = datetime_arithmetic(kind, left, right, span)) return result;
  Type type = wider_type(left->type, right->type).value_or(kBoolean);
  const bool string_with_null = type == kString && left->type != right->type;
  if (type == kNull || string_with_null) type = kind == kIntegerDivide ? kBigInt : kDouble;
  if (!type.is_number() || (kind == kIntegerDivide && type.is_real())) {
    reject_operands(kind, left->type, right->type, span);
  }
  if (type.is_decimal()) {
    ExprPtr a = decimal_operand(left, type);
    ExprPtr b = decimal_operand(right, type);
    type = kind == kIntegerDivide ? kBigInt : decimal_result_type(kind, a->type, b->type);
    return make_expr(kind, type, {std::move(a), std::move(b)}, span);
  }
  const Type common = type;
  if (kind == kDivide) type = kDouble;
  if (kind == kIntegerDivide) type = kBigInt;
  // A string beside an integer must read as an integer, even in a division.
  const auto convert = [&](const ExprPtr& operand) {
    return coerce(operand->type == kString ? coerce(operand, common) : operand, type);
  };
  return make_expr(kind, type, {convert(left), convert(right)}, span);
}

ExprPtr negation(ExprPtr operand, Span span) {
  if (operand->type == kString || operand->type == kNull) operand = coerce(operand, kDouble);
  const Type type = operand->type;
  if (!type.is_number() && !type.is_interval()) {
    throw Diagnostic(ErrorKind::kBind, span, "cannot apply - to {}", type);
  }
  const bool literal = operand->is_literal();
  ExprPtr result = make_expr(kNegate, type, {std::move(operand)}, span);
  return literal ? folded(std::move(result)) : result;
}

// Whether the conversion keeps distinct values distinct and in order. Then a comparison can be
// made in the narrow type instead.
bool preserves_order(Type from, Type to) {
  if (from.is_exact_number() && to.is_exact_number()) return to.scale() >= from.scale();
  if (from.is_exact_number() && to == kDouble) {
    return as_decimal(from).precision() <= std::numeric_limits<double>::digits10;
  }
  return (from == kFloat && to == kDouble) || (from == kDate && to == kTimestamp);
}

// Gives a constant the type of the other operand where that cannot change the outcome, so that a
// column stays bare for scans, joins and estimates.
bool narrow_constant(ExprPtr& constant, Type other, Type common) {
  if (!preserves_order(other, common)) return false;
  const ExprPtr literal = folded(coerce(constant, common));
  if (!literal->is_literal()) return false;
  std::optional<Value> value = exactly_as(literal->value(), other);
  if (value) constant = make_literal(std::move(*value), constant->span);
  return value.has_value();
}

ExprPtr comparison(ExprKind kind, ExprPtr left, ExprPtr right, Span span) {
  if (left->type != right->type) {
    const std::optional<Type> common = wider_type(left->type, right->type);
    if (!common) reject_operands(kind, left->type, right->type, span);
    const bool narrowed = (left->type != *common && narrow_constant(right, left->type, *common)) ||
                          (right->type != *common && narrow_constant(left, right->type, *common));
    if (!narrowed) {
      left = coerce(std::move(left), *common);
      right = coerce(std::move(right), *common);
    }
  }
  return make_expr(kind, kBoolean, {std::move(left), std::move(right)}, span);
}

ExprPtr case_expression(std::vector<ExprPtr> args, Span span) {
  if (args.size() % 2 == 0) args.push_back(make_literal({}, span));
  const auto is_result = [&](size_t i) { return i % 2 == 1 || i + 1 == args.size(); };
  std::vector<Type> types;
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_result(i)) types.push_back(args[i]->type);
  }
  const Type type = common_type(types, span);
  for (size_t i = 0; i < args.size(); ++i) {
    args[i] = is_result(i) ? coerce(std::move(args[i]), type) : condition(std::move(args[i]));
  }
  return make_expr(kCase, type, std::move(args), span);
}

ExprPtr in_constants(ExprPtr operand, const std::vector<ExprPtr>& literals, Type common,
                     Span span) {
  std::vector<Value> values;
  if (operand->type != common && preserves_order(operand->type, common)) {
    // A constant that the operand's type lacks can never match.
    for (const ExprPtr& literal : literals) {
      if (auto value = exactly_as(literal->value(), operand->type))
        values.push_back(std::move(*value));
    }
    if (!values.empty()) return make_in_list(std::move(operand), std::move(values), span);
  }
  for (const ExprPtr& literal : literals) values.push_back(literal->value());
  return make_in_list(coerce(std::move(operand), common), std::move(values), span);
}

}  // namespace

ExprPtr operation(ExprKind kind, std::vector<ExprPtr> args, Span span) {
  if (kind == kNegate) return negation(std::move(args[0]), span);
  if (kind <= kRemainder) return arithmetic(kind, args[0], args[1], span);
  if (kind <= kNotDistinct) return comparison(kind, std::move(args[0]), std::move(args[1]), span);
  if (kind == kCase) return case_expression(std::move(args), span);
  if (kind == kCoalesce) {
    const Type type = unify(args, span);
    return args.size() == 1 ? args.front() : make_expr(kind, type, std::move(args), span);
  }
  if (kind == kAnd || kind == kOr || kind == kNot) {
    for (ExprPtr& arg : args) arg = condition(arg->type == kString ? coerce(arg, kBoolean) : arg);
  }
  return make_expr(kind, kBoolean, std::move(args), span);
}

ExprPtr condition(ExprPtr operand) {
  if (operand->type != kBoolean && operand->type != kNull) {
    throw Diagnostic(ErrorKind::kBind, operand->span, "a condition must be boolean, not {}",
                     operand->type);
  }
  return coerce(std::move(operand), kBoolean);
}

ExprPtr in_list(ExprPtr operand, std::vector<ExprPtr> items, Span span) {
  std::vector<Type> types = {operand->type};
  for (const ExprPtr& item : items) types.push_back(item->type);
  const Type common = common_type(types, span);

  std::vector<ExprPtr> literals;
  std::vector<ExprPtr> tests;
  const ExprPtr wide = coerce(operand, common);
  for (ExprPtr& item : items) {
    item = folded(coerce(std::move(item), common));
    if (item->is_literal()) {
      literals.push_back(item);
    } else {
      tests.push_back(make_expr(kEqual, kBoolean, {wide, item}, span));
    }
  }
  if (!literals.empty())
    tests.insert(tests.begin(), in_constants(std::move(operand), literals, common, span));
  return tests.size() == 1 ? tests.front() : make_expr(kOr, kBoolean, std::move(tests), span);
}

}  // namespace sqlc::typing
