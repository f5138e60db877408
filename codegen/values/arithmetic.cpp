#include "codegen/values/arithmetic.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "codegen/values/calls.h"
#include "codegen/values/comparison.h"
#include "codegen/values/formulas.h"

#include "runtime/types/calendar.h"

namespace sqlc::codegen {
namespace {

constexpr Range kInt64Range = Range::of_width(8);
constexpr int kMostInt64Digits = 18;

std::optional<Op> operation_of(ExprKind kind) {
  switch (kind) {
    case ExprKind::kAdd:
      return Op::kAdd;
    case ExprKind::kSubtract:
      return Op::kSubtract;
    case ExprKind::kMultiply:
      return Op::kMultiply;
    default:
      return std::nullopt;
  }
}

// Wrapping arithmetic is exact whenever the result fits T, whatever happens on the way.
template <typename T>
RawValue wrapping(Builder& b, const Expr& expr, std::span<const SqlVal> args) {
  const auto rescale = [&](Val<T> digits, int scale) {
    return digits * static_cast<T>(power_of_ten(expr.type.scale() - scale));
  };
  const auto operand = [&](size_t i) {
    return rescale(args[i].integer<T>(), args[i].type().scale());
  };
  switch (expr.kind) {
    case ExprKind::kNegate:
      return (b.constant(T{0}) - operand(0)).raw();
    case ExprKind::kAdd:
      return (operand(0) + operand(1)).raw();
    case ExprKind::kSubtract:
      return (operand(0) - operand(1)).raw();
    case ExprKind::kMultiply:
      return rescale(args[0].integer<T>() * args[1].integer<T>(),
                     args[0].type().scale() + args[1].type().scale())
          .raw();
    default:
      return operand(0).raw();
  }
}

std::optional<Attempt> exact_within_128_bits(Pipeline& b, const Expr& expr,
                                             std::span<const SqlVal> args) {
  std::vector<ValueFacts> arg_facts;
  for (const SqlVal& arg : args) arg_facts.push_back(arg.facts());
  const std::optional<Range> range = exact_range(expr, arg_facts);
  if (!range) return std::nullopt;

  const Val<bool> not_null = b.constant(false);
  const std::optional<Op> op = operation_of(expr.kind);
  if (op && expr.type == TypeId::kBigInt && !kInt64Range.contains(*range)) {
    const auto [result, overflowed] = checked(*op, args[0].integer(), args[1].integer());
    return Attempt{SqlVal::of_integer(ValueFacts::unknown(expr.type), result.raw(), not_null),
                   overflowed};
  }
  const RawValue digits = kInt64Range.contains(*range) ? wrapping<int64_t>(b, expr, args)
                                                       : wrapping<Int128>(b, expr, args);
  const SqlVal result = SqlVal::of_integer({.type = expr.type, .range = *range}, digits, not_null);
  return Attempt{result, !is_within(result, expr.type.range())};
}

// Where the facts allow results beyond 128 bits, the values are still nearly always small.
std::optional<Attempt> exact(Pipeline& b, const Expr& expr, std::span<const SqlVal> args) {
  if (auto attempt = exact_within_128_bits(b, expr, args)) return attempt;
  Val<bool> small = b.constant(true);
  std::vector<SqlVal> narrowed;
  for (const SqlVal& arg : args) {
    small = small & is_within(arg, kInt64Range);
    narrowed.push_back(arg.is_wide() ? arg.conform(b, {.type = arg.type(), .range = kInt64Range})
                                     : arg);
  }
  std::optional<Attempt> attempt = exact_within_128_bits(b, expr, narrowed);
  if (attempt) attempt->doubtful = attempt->doubtful | !small;
  return attempt;
}

SqlVal word_result(Builder& b, Type type, Val<int64_t> word) {
  return SqlVal::of_integer({.type = type, .range = kInt64Range}, word.raw(), b.constant(false));
}

Attempt to_smaller_units(Pipeline& b, const SqlVal& count, int64_t factor, Type to) {
  return {word_result(b, to, count.integer() * factor),
          !is_within(count, {to.range().min / factor, to.range().max / factor})};
}

// DIV and %, on digits of one scale. Only a positive divisor is sure neither to trap nor to
// overflow.
std::optional<Attempt> integer_division(Pipeline& b, const Expr& expr, const SqlVal& dividend,
                                        const SqlVal& divisor) {
  const bool is_remainder = expr.kind == ExprKind::kRemainder;
  const int scale = std::max(dividend.type().scale(), divisor.type().scale());
  if (scale > kMostInt64Digits || (is_remainder && scale != expr.type.scale())) return std::nullopt;
  const auto digits_of = [&](const SqlVal& value) {
    const auto factor = static_cast<int64_t>(power_of_ten(scale - value.type().scale()));
    return to_smaller_units(b, value, factor, TypeId::kBigInt);
  };
  const Attempt x = digits_of(dividend);
  const Attempt y = digits_of(divisor);
  const Val<bool> unsafe = y.value.integer() <= 0;
  const Val<int64_t> safe = select(unsafe, 1, y.value.integer());
  const SqlVal result =
      word_result(b, expr.type, is_remainder ? x.value.integer() % safe : x.value.integer() / safe);
  const Val<bool> fits =
      expr.type.is_decimal() ? is_within(result, expr.type.range()) : b.constant(true);
  return Attempt{result, unsafe | x.doubtful | y.doubtful | !fits};
}

// dividend * 10^places / divisor, rounded half away from zero, where that fits 64 bits throughout.
std::optional<Attempt> rounded_quotient(Pipeline& b, Type type, const SqlVal& dividend, int places,
                                        const SqlVal& divisor) {
  constexpr Int128 kLargest = Int128{1} << 62;
  if (places < 0 || places > kMostInt64Digits) return std::nullopt;
  const Int128 factor = power_of_ten(places);
  const Val<bool> usable = is_within(divisor, {1, kLargest}) & !divisor.null();
  const Val<int64_t> by = select(!usable, 1, divisor.integer());
  const Val<int64_t> digits = dividend.integer() * factor;
  const Val<int64_t> half = by >> 1;
  const Val<int64_t> quotient = select(digits < 0, digits - half, digits + half) / by;
  const SqlVal result = word_result(b, type, quotient);
  const Val<bool> small = is_within(dividend, {-kLargest / factor, kLargest / factor});
  return Attempt{result, !(usable & small & is_within(result, type.range()))};
}

// A FLOAT is held as a double. Rounding twice is harmless, as a double has over twice the digits.
SqlVal real_result(Builder& b, Type type, Val<double> value) {
  if (type == TypeId::kFloat) value = value.as<float>().as<double>();
  return SqlVal::of_real(type, value, b.constant(false));
}

std::optional<Attempt> real_arithmetic(Pipeline& b, const Expr& expr,
                                       std::span<const SqlVal> args) {
  const Val<double> x = args[0].real();
  const auto result = [&](RawValue value) { return real_result(b, expr.type, {b, value}); };
  if (expr.kind == ExprKind::kNegate)
    return Attempt{result(b.negate_real(x.raw())), b.constant(false)};
  const Val<double> y = args[1].real();
  if (expr.kind == ExprKind::kDivide) return Attempt{result((x / y).raw()), y == 0.0};
  const std::optional<Op> op = operation_of(expr.kind);
  if (!op) return std::nullopt;
  return Attempt{result(b.binary(*op, x.raw(), y.raw(), true)), b.constant(false)};
}

std::optional<Attempt> cast_to_real(Pipeline& b, const SqlVal& value, Type to) {
  // Up to these, both digits and divisor are exact doubles, so their quotient is rounded correctly.
  constexpr Int128 kLargestExact = Int128{1} << 53;
  constexpr int kLargestExactScale = 22;
  const Type type = value.type();
  const auto result = [&](Val<double> real) { return real_result(b, to, real); };
  if (type.is_real()) return Attempt{result(value.real()), b.constant(false)};
  if (type.is_integer()) {
    // Going through a double would round twice.
    const Val<int64_t> x = value.integer();
    return Attempt{result(to == TypeId::kFloat ? x.as<float>().as<double>() : x.as<double>()),
                   b.constant(false)};
  }
  if (!type.is_decimal() || type.scale() > kLargestExactScale) return std::nullopt;
  return Attempt{
      result(value.integer().as<double>() / static_cast<double>(power_of_ten(type.scale()))),
      !is_within(value, {-kLargestExact, kLargestExact})};
}

Attempt real_to_integer(Pipeline& b, Val<double> x, Type to) {
  const Val<bool> fits =
      (x > static_cast<double>(to.range().min)) & (x < static_cast<double>(to.range().max));
  return {word_result(b, to, select(!fits, 0.0, x).as<int64_t>()), !fits};
}

// A timestamp is rounded down, and a number toward zero.
Attempt to_larger_units(Pipeline& b, const SqlVal& count, int64_t factor, Type to) {
  Val<int64_t> quotient = count.integer() / factor;
  if (count.type() == TypeId::kTimestamp)
    quotient = quotient - (count.integer() < quotient * factor).as<int64_t>();
  const SqlVal result = word_result(b, to, quotient);
  const Range possible{count.facts().range.min / factor - 1, count.facts().range.max / factor};
  const Val<bool> fits =
      to.range().contains(possible) ? b.constant(true) : is_within(result, to.range());
  return {result, !(fits & is_within(count, kInt64Range))};
}

// The common casts, but for those that only add digits to an exact number or round it.
std::optional<Attempt> convert(Pipeline& b, const SqlVal& value, Type to) {
  using enum TypeId;
  using calendar::kMicrosPerDay;
  using calendar::kMicrosPerSecond;
  const Type from = value.type();
  if (from.is_text() && to.is_text())
    return Attempt{SqlVal::of_text(to, value.text(b), b.constant(false), value.transient()),
                   b.constant(false)};
  if (to.is_real()) return cast_to_real(b, value, to);
  if (from.is_integer() && to == kBoolean)
    return Attempt{SqlVal::of_boolean(value.integer() != 0, b.constant(false)), b.constant(false)};
  if (from == kTimestamp && to == kDate) return to_larger_units(b, value, kMicrosPerDay, to);
  if (from == kDate && to == kTimestamp) return to_smaller_units(b, value, kMicrosPerDay, to);
  if (from.is_integer() && to == kTimestamp)
    return to_smaller_units(b, value, kMicrosPerSecond, to);
  if (!to.is_integer()) return std::nullopt;
  if (from == kBoolean) return Attempt{value, b.constant(false)};
  if (from.is_real()) return real_to_integer(b, value.real(), to);
  if (from == kTimestamp) return to_larger_units(b, value, kMicrosPerSecond, to);
  if (from.scale() == 0 || from.scale() > kMostInt64Digits) return std::nullopt;
  return to_larger_units(b, value, static_cast<int64_t>(power_of_ten(from.scale())), to);
}

std::optional<Attempt> attempt_inline(Pipeline& b, const Expr& expr, std::span<const SqlVal> args) {
  if (expr.kind == ExprKind::kCall)
    return has_formula(expr) ? std::optional(emit_formula(b, expr, args)) : std::nullopt;
  if (expr.kind == ExprKind::kCast) {
    if (auto converted = convert(b, args[0], expr.type)) return converted;
  }
  if (expr.is_arithmetic() && expr.type.is_real()) return real_arithmetic(b, expr, args);
  if (!expr.type.is_exact_number() || !args[0].type().is_exact_number()) return std::nullopt;
  const bool divides = expr.kind == ExprKind::kIntegerDivide || expr.kind == ExprKind::kRemainder;
  if (divides) return integer_division(b, expr, args[0], args[1]);
  const int lost_digits = args[0].type().scale() - expr.type.scale();
  if (expr.kind == ExprKind::kDivide) {
    return rounded_quotient(b, expr.type, args[0], args[1].type().scale() - lost_digits, args[1]);
  }
  if (expr.kind == ExprKind::kCast && expr.type.is_decimal() && lost_digits > 0) {
    const Value divisor =
        Value::integer(Type::decimal(kMaxDecimalDigits, 0), power_of_ten(lost_digits));
    return rounded_quotient(b, expr.type, args[0], 0, SqlVal::literal(b, divisor));
  }
  return exact(b, expr, args);
}

}  // namespace

SqlVal compute(Pipeline& b, const Expr& expr, std::span<const SqlVal> args,
               const ValueFacts& facts) {
  if (expr.kind == ExprKind::kCast && args[0].type() == TypeId::kNull)
    return SqlVal::null_of(b, facts);
  const std::optional<Attempt> attempt = attempt_inline(b, expr, args);
  if (!attempt) return call_body(b, expr, args, facts);

  Val<bool> null = b.constant(false);
  if (!takes_nulls(expr)) {
    for (const SqlVal& arg : args) null = null | arg.null();
  }
  SqlVal value = attempt->value.or_null(null).conform(b, facts);
  const Val<bool> doubtful = attempt->doubtful & !null;
  if (b.known_truth(doubtful.raw()) == false) {
    if (operation_of(expr.kind) && facts.is_integral()) {
      b.note("no overflow check", expr.span, "{} {}, so it is computed in {} bits", expr, facts,
             value.is_wide() ? 128 : 64);
    }
    return value;
  }

  SqlVar result(b, facts);
  result.set(value);
  b.if_then(doubtful, [&] { result.set(call_body(b, expr, args, facts)); }, Odds::kUnlikely);
  return result.get();
}

}  // namespace sqlc::codegen
