#include "runtime/functions/coercion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/expression/operators.h"
#include "runtime/functions/parameters.h"
#include "runtime/functions/relative_times.h"
#include "runtime/functions/typing.h"
#include "runtime/types/decimal.h"
#include "runtime/types/text_form.h"
#include "runtime/types/text_reader.h"

namespace sqlc::typing {
namespace {

using enum TypeId;

Type wider_number(Type a, Type b) {
  if (a.is_real() || b.is_real()) return kDouble;
  if (a.is_integer() && b.is_integer()) return std::max(a.id(), b.id());
  a = as_decimal(a);
  b = as_decimal(b);
  // Past 38 digits, the fraction gives way.
  const int whole = std::max(a.precision() - a.scale(), b.precision() - b.scale());
  const int scale = std::min(std::max(a.scale(), b.scale()), kMaxDecimalDigits - whole);
  return Type::decimal(whole + scale, scale);
}

std::optional<Type> wider_than_string(Type other) {
  if (other.is_number()) return other.is_integer() ? kBigInt : kDouble;
  return other.is_interval() ? std::nullopt : std::optional(other);
}

Type wider_or_throw(Type a, Type b, Span span) {
  if (const std::optional<Type> wider = wider_type(a, b)) return *wider;
  throw Diagnostic(ErrorKind::kBind, span, "{} and {} have no common type", a, b);
}

// The type that holds exactly the digits written.
Type decimal_literal_type(std::string_view text, Span span) {
  const size_t mark = std::min(text.find('e'), text.size());
  const std::string_view mantissa = text.substr(0, mark);
  TextReader exponent(text.substr(std::min(mark + 1, text.size())));
  const int direction = exponent.sign();
  const auto point = static_cast<int64_t>(std::min(mantissa.find('.'), mark - 1));
  const int64_t scale =
      std::ssize(mantissa) - 1 - point - direction * exponent.number(0, 18).value_or(0);
  const int64_t significant = std::ranges::count_if(
      mantissa.substr(std::min(mantissa.find_first_of("123456789"), mark)), absl::ascii_isdigit);
  const auto precision = std::max<int64_t>({significant - std::min<int64_t>(scale, 0), scale, 1});
  if (precision > kMaxDecimalDigits) {
    throw Diagnostic(ErrorKind::kLimit, span, "this number has {} digits, and the limit is {}",
                     precision, kMaxDecimalDigits);
  }
  return Type::decimal(static_cast<int>(precision), static_cast<int>(std::max<int64_t>(scale, 0)));
}

// Also removes the suffix.
Type literal_type(std::string_view& text, Span span) {
  static constexpr std::array<std::pair<std::string_view, TypeId>, 5> kSuffixes = {
      {{"y", kTinyInt}, {"s", kSmallInt}, {"l", kBigInt}, {"f", kFloat}, {"d", kDouble}}};
  if (absl::ConsumeSuffix(&text, "bd")) return decimal_literal_type(text, span);
  for (const auto& [suffix, type] : kSuffixes) {
    if (absl::ConsumeSuffix(&text, suffix)) return type;
  }
  if (text.contains('e')) return kDouble;
  for (const Type type : {kInt, kBigInt}) {
    if (parse_text_form(text, type)) return type;
  }
  return decimal_literal_type(text, span);
}

}  // namespace

Type as_decimal(Type type) {
  if (type.is_decimal()) return type;
  return Type::decimal(type == kBigInt ? 20 : count_digits(type.range().max), 0);
}

std::optional<Type> wider_type(Type a, Type b) {
  if (a == b || b == kNull) return a;
  if (a == kNull) return b;
  if (a.is_number() && b.is_number()) return wider_number(a, b);
  if (is_datetime(a) && is_datetime(b)) return kTimestamp;
  if (a.is_interval() && a.id() == b.id()) {
    return Type::interval(std::min(a.first_field(), b.first_field()),
                          std::max(a.last_field(), b.last_field()));
  }
  if (a == kString || b == kString) return wider_than_string(a == kString ? b : a);
  return std::nullopt;
}

bool can_assign(Type from, Type to) {
  return from == to || from == kNull || to == kString || (from.is_number() && to.is_number()) ||
         (is_datetime(from) && is_datetime(to)) ||
         (from.is_interval() && from.id() == to.id() && from.last_field() <= to.last_field());
}

std::optional<Value> exactly_as(const Value& value, Type type) {
  if (value.is_null()) return Value::null(type);
  if (value.type().is_exact_number() && type.is_exact_number()) {
    const int scale = value.type().scale();
    const std::optional<Int128> digits = rescale({value.as_integer(), scale}, type.scale());
    if (!digits || !fits(type, *digits) ||
        rescale({*digits, type.scale()}, scale) != value.as_integer()) {
      return std::nullopt;
    }
    return Value::integer(type, *digits);
  }
  Value narrow = evaluate_constant(*cast(make_literal(value), type, {}, /*null_on_error=*/true));
  const Value back = evaluate_constant(*cast(make_literal(narrow), value.type(), {}, true));
  const bool same =
      !back.is_null() && compare(value.type().storage(), back.scalar(), value.scalar()) == 0;
  return same ? std::optional(std::move(narrow)) : std::nullopt;
}

ExprPtr coerce(ExprPtr operand, Type to) {
  if (operand->type == to) return operand;
  if (ExprPtr converted = convert_parameter(operand, to)) return converted;
  const Span span = operand->span;
  if (ExprPtr time = cast_relative_time(operand, to, span)) return time;
  if (operand->type == kNull && !can_fail(*operand)) return make_literal(Value::null(to), span);
  const bool literal = operand->is_literal();
  ExprPtr result = make_expr(ExprKind::kCast, to, {std::move(operand)}, span);
  return literal ? folded(std::move(result)) : result;
}

Type unify(std::span<ExprPtr> operands, Span span) {
  Type type;
  for (const ExprPtr& operand : operands) type = wider_or_throw(type, operand->type, span);
  for (ExprPtr& operand : operands) operand = coerce(std::move(operand), type);
  return type;
}

Type common_type(std::span<const Type> types, Span span) {
  return std::ranges::fold_left(types, Type{},
                                [&](Type a, Type b) { return wider_or_throw(a, b, span); });
}

ExprPtr number(std::string_view text, Span span) {
  const std::string lower = absl::AsciiStrToLower(text);
  std::string_view digits = lower;
  const Type type = literal_type(digits, span);
  const std::optional<Scalar> value = parse_text_form(digits, type);
  if (!value || (type.is_real() && std::isinf(value->real))) {
    throw Diagnostic(ErrorKind::kBind, span, "this number does not fit in {}", type);
  }
  return make_literal({type, *value}, span);
}

ExprPtr cast(ExprPtr operand, Type to, Span span, bool null_on_error) {
  const Type from = operand->type;
  if (from == to) return operand;
  if (functions::cast_body(from, to) == nullptr) {
    throw Diagnostic(ErrorKind::kBind, span, "cannot cast {} to {}", from, to);
  }
  if (from == kNull) return coerce(std::move(operand), to);
  if (ExprPtr time = cast_relative_time(operand, to, span)) return time;
  // Beside a decimal, an integer literal counts as its own digits and a cast as its type's.
  const bool fold = operand->is_literal() && !to.is_integer();
  ExprPtr result = std::make_shared<Expr>(
      Expr{.kind = ExprKind::kCast,
           .type = to,
           .span = span,
           .args = {std::move(operand)},
           .null_on_error = null_on_error && functions::cast_can_fail(from, to)});
  return fold ? folded(std::move(result)) : result;
}

ExprPtr assign(ExprPtr operand, Type to, Span span) {
  if (ExprPtr converted = convert_parameter(operand, to)) return converted;
  const Type from = operand->type;
  if (from == kString && operand->is_parameter()) return cast(std::move(operand), to, span);
  if (!can_assign(from, to)) {
    throw Diagnostic(ErrorKind::kBind, span, "cannot store {} in a column of type {}", from, to)
        .advise(functions::cast_body(from, to) != nullptr ? fmt::format("write CAST(... AS {})", to)
                                                          : "");
  }
  return operand->is_literal() ? coerce(std::move(operand), to)
                               : cast(std::move(operand), to, span);
}

}  // namespace sqlc::typing
