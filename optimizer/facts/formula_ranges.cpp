#include "optimizer/facts/formula_ranges.h"

#include <algorithm>
#include <bit>

#include "optimizer/facts/ranges.h"
#include "runtime/types/calendar.h"

namespace sqlc {
namespace {

using enum Formula::Op;
using enum Formula::Sort;

constexpr Range kAnyWord = Range::of_width(8);

Range truth(bool always, bool sometimes) { return {always ? 1 : 0, sometimes ? 1 : 0}; }

// Of a result before it wraps around. With words for operands, 128 bits always hold it.
Range unwrapped(Formula::Op op, Range a, Range b) {
  if (op == kAdd || op == kAddOverflows) return *ranges::add(a, b);
  if (op == kSubtract || op == kSubtractOverflows) return *ranges::subtract(a, b);
  return *ranges::multiply(a, b);
}

Range of_bits(Formula::Op op, Range a, Range b) {
  if (op == kAnd && (a.min >= 0 || b.min >= 0))
    return {0, std::min(a.min >= 0 ? a.max : kAnyWord.max, b.min >= 0 ? b.max : kAnyWord.max)};
  const Range both = a.hull(b);
  const auto largest = static_cast<uint64_t>(std::max(both.max, ~both.min));
  const Int128 limit = Int128{1} << std::bit_width(largest);
  return {both.min < 0 ? -limit : 0, limit - 1};
}

Range of_truths(Formula::Op op, Range a, Range b) {
  if (op == kAnd) return {a.min & b.min, a.max & b.max};
  if (op == kOr) return {a.min | b.min, a.max | b.max};
  return a.extent() + b.extent() == 0 ? Range{a.min ^ b.min, a.min ^ b.min} : Range{0, 1};
}

Range of_integer_step(const Formula::Step& step, Range a, Range b, Range c) {
  switch (step.op) {
    case kAdd:
    case kSubtract:
    case kMultiply:
      return unwrapped(step.op, a, b);
    case kAddOverflows:
    case kSubtractOverflows:
    case kMultiplyOverflows:
      return truth(false, !kAnyWord.contains(unwrapped(step.op, a, b)));
    case kAnd:
    case kOr:
    case kXor:
      return step.sort == kTruth ? of_truths(step.op, a, b) : of_bits(step.op, a, b);
    case kShiftLeft:
      return unwrapped(kMultiply, a, {Int128{1} << b.min, Int128{1} << b.max});
    case kShiftRight:
      return {std::min(a.min >> b.min, a.min >> b.max), std::max(a.max >> b.min, a.max >> b.max)};
    case kEqual:
      return truth(false, a.intersect(b).has_value());
    case kLess:
      return truth(a.max < b.min, a.min < b.max);
    case kLessEqual:
      return truth(a.max <= b.min, a.min <= b.max);
    case kFloorDivide:
      return {calendar::floor_div(static_cast<int64_t>(a.min), step.number),
              calendar::floor_div(static_cast<int64_t>(a.max), step.number)};
    case kFloorModulo:
      return {0, step.number - 1};
    case kCountOnes:
      return {0, 64};
    case kChoose:
      return a.min == 1 ? b : a.max == 0 ? c : b.hull(c);
    case kConvert:
    case kReinterpret:
      return a;
    default:
      return kAnyWord;
  }
}

}  // namespace

std::vector<Range> step_ranges(const Formula& formula, std::span<const ValueFacts> args) {
  std::vector<Range> known;
  known.reserve(formula.steps.size());
  const auto range_of = [&](const Formula::Step& step) -> Range {
    const auto [a, b, c] = step.operands;
    if (step.sort == kReal || formula.steps[a].sort == kReal)
      return step.sort == kTruth ? Range{0, 1} : kAnyWord;
    if (step.op == kConstant) return {step.number, step.number};
    if (step.op == kArgument) return args[step.number].range;
    if (step.op == kIsNull) return truth(false, args[step.number].nullable);
    return of_integer_step(step, known[a], known[b], known[c]);
  };
  for (const Formula::Step& step : formula.steps) {
    const Range range = range_of(step);
    known.push_back(kAnyWord.contains(range) ? range : kAnyWord);
  }
  return known;
}

}  // namespace sqlc
