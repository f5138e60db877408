#include "codegen/values/formulas.h"

#include <array>
#include <bit>
#include <ranges>
#include <vector>

#include "optimizer/facts/formula_ranges.h"
#include "runtime/expression/function.h"

namespace sqlc::codegen {
namespace {

using enum Formula::Op;

Kind kind_of_sort(Formula::Sort sort) {
  return std::array{Kind::kBool, Kind::kInt64, Kind::kDouble}[std::to_underlying(sort)];
}

// Of the steps from kAdd to kMultiplyOverflows.
Op operation_of(Formula::Op op) {
  constexpr std::array kOperations = {Op::kAdd,      Op::kSubtract, Op::kMultiply,  Op::kAnd,
                                      Op::kOr,       Op::kXor,      Op::kShiftLeft, Op::kShiftRight,
                                      Op::kEqual,    Op::kLess,     Op::kLessEqual, Op::kAdd,
                                      Op::kSubtract, Op::kMultiply};
  return kOperations.at(std::to_underlying(op) - std::to_underlying(kAdd));
}

// The complement of a negative number is not negative, so unsigned division, which is quicker,
// does.
Val<int64_t> floor_div(Val<int64_t> x, Range range, int64_t divisor) {
  const Val<int64_t> sign = range.min < 0 ? x >> 63 : Val<int64_t>::constant(x.code(), 0);
  return ((x ^ sign).as<uint64_t>() / divisor).as<int64_t>() ^ sign;
}

class Emitter {
 public:
  Emitter(Pipeline& b, const Formula& formula, std::span<const SqlVal> args) : b_(b), args_(args) {
    std::vector<ValueFacts> facts;
    facts.reserve(args.size());
    for (const SqlVal& arg : args) facts.push_back(arg.facts());
    ranges_ = step_ranges(formula, facts);
    for (const auto& [step, range] : std::views::zip(formula.steps, ranges_))
      values_.push_back(range.extent() == 0 ? b.integer(kind_of_sort(step.sort), range.min)
                                            : emit(step));
  }

  RawValue value_of(Formula::StepId id) const { return values_[id]; }

 private:
  RawValue emit(const Formula::Step& step) {
    const Kind kind = kind_of_sort(step.sort);
    const RawValue x = value_of(step.operands[0]);
    const RawValue y = value_of(step.operands[1]);
    const Val<int64_t> word(b_, x);
    switch (step.op) {
      case kConstant:
        return b_.real(kind, std::bit_cast<double>(step.number));
      case kArgument:
        if (kind == Kind::kDouble) return args_[step.number].real().raw();
        return b_.convert(args_[step.number].integer().raw(), kind, true);
      case kIsNull:
        return args_[step.number].null().raw();
      case kAddOverflows:
      case kSubtractOverflows:
      case kMultiplyOverflows:
        return b_.checked(operation_of(step.op), x, y).second;
      case kFloorDivide:
        return floor_div(word, ranges_[step.operands[0]], step.number).raw();
      case kFloorModulo:
        return (word - floor_div(word, ranges_[step.operands[0]], step.number) * step.number).raw();
      case kCountOnes:
        return b_.count_ones(x);
      case kSquareRoot:
        return b_.square_root(x);
      case kConvert:
        return b_.convert(x, kind, b_.kind_of_value(x) != Kind::kBool);
      case kReinterpret:
        return b_.reinterpret(x, kind);
      case kChoose:
        return b_.choose(x, y, value_of(step.operands[2]));
      default:
        return b_.binary(operation_of(step.op), x, y, true);
    }
  }

  Pipeline& b_;

  std::span<const SqlVal> args_;
  std::vector<Range> ranges_;
  std::vector<RawValue> values_;
};

}  // namespace

Attempt emit_formula(Pipeline& b, const Expr& call, std::span<const SqlVal> args) {
  const Formula formula = call.function().formula(call_site_of(call));
  const Emitter emitter(b, formula, args);
  const RawValue result = emitter.value_of(formula.result);
  const Val<bool> null(b, emitter.value_of(formula.is_null));
  const Val<bool> fails(b, emitter.value_of(formula.fails));
  if (call.type.is_real()) return {SqlVal::of_real(call.type, {b, result}, null), fails};
  if (call.type == TypeId::kBoolean) return {SqlVal::of_boolean({b, result}, null), fails};
  return {SqlVal::of_integer(ValueFacts::unknown(call.type), result, null), fails};
}

}  // namespace sqlc::codegen
