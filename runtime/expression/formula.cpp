#include "runtime/expression/formula.h"

#include <bit>
#include <cmath>

#include "runtime/expression/body.h"
#include "runtime/types/calendar.h"

namespace sqlc {
namespace {

using enum Formula::Op;
using enum Formula::Sort;

int64_t bits_of(double real) { return std::bit_cast<int64_t>(real); }

int64_t on_reals(Formula::Op op, double a, double b) {
  switch (op) {
    case kAdd:
      return bits_of(a + b);
    case kSubtract:
      return bits_of(a - b);
    case kMultiply:
      return bits_of(a * b);
    case kEqual:
      return a == b ? 1 : 0;
    case kLess:
      return a < b ? 1 : 0;
    case kLessEqual:
      return a <= b ? 1 : 0;
    case kSquareRoot:
      return bits_of(std::sqrt(a));
    case kConvert:
      return std::abs(a) < 0x1p63 ? static_cast<int64_t>(a) : INT64_MIN;
    default:
      return bits_of(a);
  }
}

Int128 on_words(const Formula::Step& step, int64_t a, int64_t b, int64_t c) {
  const auto overflows = [](Int128 exact) { return exact != static_cast<int64_t>(exact) ? 1 : 0; };
  switch (step.op) {
    case kAdd:
      return Int128{a} + b;
    case kSubtract:
      return Int128{a} - b;
    case kMultiply:
      return Int128{a} * b;
    case kAnd:
      return a & b;
    case kOr:
      return a | b;
    case kXor:
      return a ^ b;
    case kShiftLeft:
      return a << b;
    case kShiftRight:
      return a >> b;
    case kEqual:
      return a == b ? 1 : 0;
    case kLess:
      return a < b ? 1 : 0;
    case kLessEqual:
      return a <= b ? 1 : 0;
    case kAddOverflows:
      return overflows(Int128{a} + b);
    case kSubtractOverflows:
      return overflows(Int128{a} - b);
    case kMultiplyOverflows:
      return overflows(Int128{a} * b);
    case kFloorDivide:
      return calendar::floor_div(a, step.number);
    case kFloorModulo:
      return calendar::floor_mod(a, step.number);
    case kCountOnes:
      return std::popcount(static_cast<uint64_t>(a));
    case kConvert:
      return step.sort == kReal ? bits_of(static_cast<double>(a)) : a;
    case kChoose:
      return a != 0 ? b : c;
    default:
      return a;
  }
}

struct Interpreter {
  Formula formula;
  std::vector<int64_t> values = std::vector<int64_t>(formula.steps.size());  // Their bits.

  int64_t compute(const Formula::Step& step, const Scalar* args) const {
    if (step.op == kConstant) return step.number;
    if (step.op == kIsNull) return args[step.number].null ? 1 : 0;
    if (step.op == kArgument) {
      const Scalar& arg = args[step.number];
      if (arg.null) return 0;
      return step.sort == kReal ? bits_of(arg.real) : static_cast<int64_t>(arg.integer);
    }
    const auto [a, b, c] = step.operands;
    if (formula.steps[a].sort == kReal)
      return on_reals(step.op, std::bit_cast<double>(values[a]), std::bit_cast<double>(values[b]));
    return static_cast<int64_t>(on_words(step, values[a], values[b], values[c]));
  }

  Scalar result() const {
    if (values[formula.is_null] != 0) return {};
    const int64_t bits = values[formula.result];
    return formula.steps[formula.result].sort == kReal
               ? Scalar::of_real(std::bit_cast<double>(bits))
               : Scalar::of_integer(bits);
  }
};

}  // namespace

bool run_formula(Formula (*record)(const CallSite&), Call& call, const Scalar* args,
                 Scalar& result) noexcept {
  try {
    auto* known = std::any_cast<Interpreter>(&call.cache);
    Interpreter& run =
        known != nullptr ? *known : call.cache.emplace<Interpreter>(record(*call.site));
    for (size_t i = 0; i < run.values.size(); ++i)
      run.values[i] = run.compute(run.formula.steps[i], args);
    if (run.values[run.formula.fails] == 0) {
      result = run.result();
      return true;
    }
    functions::fail(call, "{}", run.formula.failure);
  } catch (...) {
    functions::keep_exception(call);
  }
  return false;
}

}  // namespace sqlc
