#include "runtime/scan/comparisons.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "runtime/expression/call.h"
#include "runtime/expression/evaluator.h"

namespace sqlc {
namespace {

using enum ExprKind;

// The operand's value where the column holds `stored`.
Scalar converted(const Expr& operand, Int128 stored) {
  if (operand.is_column()) return Scalar::of_integer(stored);
  if (operand.is_literal()) return operand.value().scalar();
  std::vector<Scalar> args;
  for (const ExprPtr& arg : operand.args) {
    if (args.emplace_back(converted(*arg, stored)).null) return {};
  }
  const CallSite site = call_site_of(operand);
  Call call{&site};
  Scalar result;
  if (!body_of(operand)(call, args.data(), result)) std::rethrow_exception(call.failure);
  return result;
}

// The least integer of the range that has reached a goal, or the one after the range.
Int128 first_reaching(Range range, const auto& has_reached) {
  Int128 low = range.min;
  for (UInt128 left = range.extent() + 1; left > 0;) {
    const UInt128 half = left / 2;
    if (has_reached(low + static_cast<Int128>(half))) {
      left = half;
    } else {
      low += static_cast<Int128>(half) + 1;
      left -= half + 1;
    }
  }
  return low;
}

ScanPredicate resolve_text(const ParameterComparison& test, const StringHeap* dictionary,
                           std::string_view text) {
  if (dictionary == nullptr) return text_comparison(test.column, test.comparison, text);
  if (dictionary->ordered) return code_comparison(test.column, test.comparison, text, *dictionary);
  uint64_t code = 0;
  while (code < dictionary->count && dictionary->at(code) != text) ++code;
  return integer_comparison(test.column, test.comparison, code, code, {0, dictionary->count - 1});
}

}  // namespace

IntegerInRange integer_comparison(size_t column, ExprKind kind, Int128 first, Int128 last,
                                  Range known) {
  Range range{first, last};
  if (kind == kLess) range = {known.min, first - 1};
  if (kind == kLessEqual) range = {known.min, last};
  if (kind == kGreater) range = {last + 1, known.max};
  if (kind == kGreaterEqual) range = {first, known.max};
  range = {std::max(range.min, known.min), std::min(range.max, known.max)};
  if (range.min > range.max) range = {known.max + 1, known.max + 1};
  return {column, range, kind == kNotEqual};
}

IntegerInRange rising_comparison(size_t column, const Expr& operand, ExprKind kind,
                                 const Value& bound, Range known) {
  if (operand.is_column())
    return integer_comparison(column, kind, bound.as_integer(), bound.as_integer(), known);
  const auto first_with = [&](const auto& is_reached) {
    return first_reaching(known, [&](Int128 stored) {
      const Scalar value = converted(operand, stored);
      return !value.null && is_reached(compare(bound.type().storage(), value, bound.scalar()));
    });
  };
  const Int128 first = first_with([](auto order) { return order >= 0; });
  const Int128 last = first_with([](auto order) { return order > 0; }) - 1;
  IntegerInRange test = integer_comparison(column, kind, first, last, known);
  if (test.negated || !converted(operand, known.min).null) return test;
  const Range not_null{first_with([](auto) { return true; }), known.max};
  test.range = test.range.intersect(not_null).value_or(Range{known.max + 1, known.max + 1});
  return test;
}

ScanPredicate text_comparison(size_t column, ExprKind kind, std::string_view text) {
  std::string bound(text);
  if (kind == kEqual || kind == kNotEqual) return TextPattern{column, {bound}, kind == kNotEqual};
  if (kind == kGreater || kind == kLessEqual) bound += '\0';  // The least text that is greater.
  if (kind == kLess || kind == kLessEqual) return TextInRange{column, "", bound};
  return TextInRange{column, bound};
}

IntegerInRange code_comparison(size_t column, ExprKind kind, std::string_view text,
                               const StringHeap& dictionary) {
  const Int128 first = dictionary.lower_bound(text);
  const bool is_there = first < dictionary.count && dictionary.at(first) == text;
  return integer_comparison(column, kind, first, is_there ? first : first - 1,
                            {0, dictionary.count - 1});
}

std::optional<RealInRange> real_comparison(size_t column, ExprKind kind, const Value& value) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
  const double bound = value.as_real();
  const auto next = [&](double direction) -> double {
    if (value.type() != TypeId::kFloat) return std::nextafter(bound, direction);
    return std::nextafter(static_cast<float>(bound), static_cast<float>(direction));
  };
  switch (kind) {
    case kLess:
      if (bound == -kInfinity) return std::nullopt;
      return RealInRange{column, -kInfinity, std::isnan(bound) ? kInfinity : next(-kInfinity)};
    case kLessEqual:
      return RealInRange{column, -kInfinity, bound};
    case kGreater:
      if (std::isnan(bound)) return std::nullopt;
      return RealInRange{column, bound == kInfinity ? kNaN : next(kInfinity), kNaN};
    case kGreaterEqual:
      return RealInRange{column, bound, kNaN};
    default:
      return RealInRange{column, bound, bound};
  }
}

std::optional<ScanPredicate> resolve(const ParameterComparison& comparison,
                                     const StringHeap* dictionary,
                                     std::span<const Value> parameters) {
  const Value bound = evaluate_with(*comparison.bound, parameters);
  if (bound.is_null()) return std::nullopt;
  if (bound.type().is_text()) return resolve_text(comparison, dictionary, bound.as_text());
  const auto is_real_column = [](const Expr& node) {
    return node.is_column() && node.type.is_real();
  };
  if (any_node(*comparison.operand, is_real_column)) {
    return real_comparison(comparison.column, comparison.comparison, bound);
  }
  return rising_comparison(comparison.column, *comparison.operand, comparison.comparison, bound,
                           comparison.range);
}

}  // namespace sqlc
