#include "optimizer/facts/facts.h"

#include <algorithm>

#include "optimizer/facts/formula_ranges.h"
#include "optimizer/facts/ranges.h"
#include "runtime/expression/function.h"
#include "runtime/types/calendar.h"

namespace sqlc {
namespace {

// The digits of the same numbers at a scale that is no smaller.
std::optional<Range> rescale(std::optional<Range> range, int from, int to) {
  if (!range || to < from) return std::nullopt;
  const Int128 factor = power_of_ten(to - from);
  return ranges::multiply(*range, {factor, factor});
}

// The divisor is positive, so the quotient is monotonic in both operands.
Range quotient_range(Range dividend, Range divisor) {
  return {std::min(dividend.min / divisor.min, dividend.min / divisor.max),
          std::max(dividend.max / divisor.min, dividend.max / divisor.max)};
}

// A remainder has the dividend's sign, is smaller than the divisor, and no larger than the
// dividend.
Range remainder_range(Range dividend, Range divisor) {
  const auto largest = std::max<Int128>({0, divisor.max - 1, -(divisor.min + 1)});
  return ranges::clamp(dividend.hull({0, 0}), {-largest, largest});
}

std::optional<Range> computed_range(const Expr& expr, std::span<const ValueFacts> args) {
  if (expr.kind == ExprKind::kCall) return expr.function().range;
  const bool on_integers =
      std::ranges::all_of(args, [](const ValueFacts& arg) { return arg.type.is_integer(); });
  if (expr.kind == ExprKind::kIntegerDivide && on_integers && args[1].range.min > 0) {
    return quotient_range(args[0].range, args[1].range);
  }
  if (expr.kind == ExprKind::kRemainder && on_integers) {
    return remainder_range(args[0].range, args[1].range);
  }
  if (expr.kind == ExprKind::kCast && args[0].type == TypeId::kBoolean && expr.type.is_integer()) {
    return args[0].range;
  }
  if (expr.kind == ExprKind::kCast && args[0].type == TypeId::kTimestamp &&
      expr.type == TypeId::kDate) {
    return Range{calendar::day_of(static_cast<int64_t>(args[0].range.min)),
                 calendar::day_of(static_cast<int64_t>(args[0].range.max))};
  }
  return exact_range(expr, args);
}

ValueFacts formula_facts(const Expr& call, std::span<const ValueFacts> args) {
  const Formula formula = call.function().formula(call_site_of(call));
  const std::vector<Range> steps = step_ranges(formula, args);
  ValueFacts facts = ValueFacts::unknown(call.type);
  facts.nullable = call.null_on_error || steps[formula.is_null].max != 0 ||
                   (!takes_nulls(call) && std::ranges::any_of(args, &ValueFacts::nullable));
  facts.range = ranges::clamp(steps[formula.result], facts.range);
  return facts;
}

// Of a cast, a call or arithmetic.
ValueFacts computed_facts(const Expr& expr, std::span<const ValueFacts> args) {
  if (has_formula(expr)) return formula_facts(expr, args);
  ValueFacts facts = ValueFacts::unknown(expr.type);
  facts.nullable = expr.null_on_error || expr.type == TypeId::kNull ||
                   std::ranges::any_of(args, &ValueFacts::nullable) || may_return_null(expr);
  if (const auto range = computed_range(expr, args)) {
    facts.range = ranges::clamp(*range, facts.range);
  }
  return facts;
}

// Of CASE and COALESCE, which return one of their operands.
ValueFacts chosen_facts(const Expr& expr, std::span<const ValueFacts> args) {
  const bool is_case = expr.kind == ExprKind::kCase;
  ValueFacts facts = ValueFacts::unknown(expr.type);
  facts.nullable = !is_case && std::ranges::all_of(args, &ValueFacts::nullable);
  std::optional<Range> range;
  for (size_t i = 0; i < args.size(); ++i) {
    const bool is_condition = is_case && i % 2 == 0 && i + 1 < args.size();
    if (is_condition) continue;
    if (is_case && args[i].nullable) facts.nullable = true;
    if (expr.args[i]->is_literal() && args[i].nullable) continue;
    range = range.value_or(args[i].range).hull(args[i].range);
  }
  if (facts.is_integral()) facts.range = range.value_or(Range{});
  return facts;
}

ValueFacts boolean_facts(bool nullable) {
  return {.type = TypeId::kBoolean, .nullable = nullable, .range = {0, 1}};
}

}  // namespace

ValueFacts ValueFacts::unknown(Type type) {
  return {.type = type, .range = type.storage() == Storage::kInteger ? type.range() : Range{}};
}

ValueFacts ValueFacts::of(const Column& column) {
  ValueFacts facts{
      .type = column.type, .nullable = column.facts.has_nulls, .strings = column.strings};
  if (column.encoding == Encoding::kHeap) {
    facts.range = {0, column.strings->count - 1};
  } else if (column.encoding != Encoding::kReal) {
    facts.range = column.facts.range;
  }
  return facts;
}

ValueFacts ValueFacts::of(const Value& value) {
  ValueFacts facts{.type = value.type(), .nullable = value.is_null()};
  if (facts.is_integral() && !value.is_null()) {
    facts.range = {value.as_integer(), value.as_integer()};
  }
  return facts;
}

ValueFacts derive_facts(const Expr& expr, std::span<const ValueFacts> args) {
  if (expr.is_arithmetic()) return computed_facts(expr, args);
  switch (expr.kind) {
    case ExprKind::kLiteral:
      return ValueFacts::of(expr.value());
    case ExprKind::kParameter:
      return ValueFacts::unknown(expr.type);
    case ExprKind::kCast:
    case ExprKind::kCall:
      return computed_facts(expr, args);
    case ExprKind::kCase:
    case ExprKind::kCoalesce:
      return chosen_facts(expr, args);
    case ExprKind::kLookup:
      return ValueFacts::of(*expr.lookup().results);
    case ExprKind::kNotDistinct:
    case ExprKind::kIsNull:
    case ExprKind::kIsNotNull:
      return boolean_facts(false);
    case ExprKind::kInList:
      return boolean_facts(args[0].nullable || expr.list().has_null);
    default:
      return boolean_facts(std::ranges::any_of(args, &ValueFacts::nullable));
  }
}

std::optional<Range> exact_range(const Expr& expr, std::span<const ValueFacts> args) {
  const auto is_exact = [](const ValueFacts& arg) { return arg.type.is_exact_number(); };
  if (!expr.type.is_exact_number() || !std::ranges::all_of(args, is_exact)) return std::nullopt;

  const int scale = expr.type.scale();
  const auto operand = [&](size_t i) {
    return rescale(args[i].range, args[i].type.scale(), scale);
  };
  const auto combine = [](auto operation, std::optional<Range> a, std::optional<Range> b) {
    return a && b ? operation(*a, *b) : std::nullopt;
  };
  switch (expr.kind) {
    case ExprKind::kCast:
      return operand(0);
    case ExprKind::kNegate:
      return combine(ranges::subtract, Range{0, 0}, operand(0));
    case ExprKind::kAdd:
      return combine(ranges::add, operand(0), operand(1));
    case ExprKind::kSubtract:
      return combine(ranges::subtract, operand(0), operand(1));
    case ExprKind::kMultiply:
      return rescale(ranges::multiply(args[0].range, args[1].range),
                     args[0].type.scale() + args[1].type.scale(), scale);
    default:
      return std::nullopt;
  }
}

bool stays_in_range(const Expr& expr, std::span<const ValueFacts> args) {
  const std::optional<Range> range = exact_range(expr, args);
  return range && expr.type.range().contains(*range);
}

}  // namespace sqlc
