#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/expression/call.h"

namespace sqlc {

// A function that is only a few machine operations, as the list of them. Generated code has these
// in place of a call, and the optimizer follows ranges through them. terms.h records one.
struct Formula {
  enum class Sort : uint8_t { kTruth, kWord, kReal };

  // A word has 64 bits and a sign, and wraps around. No operation traps, whatever its operands are.
  enum class Op : uint8_t {
    kConstant,  // `number` has its bits.
    kArgument,  // `number` tells which.
    kIsNull,    //
    kAdd,
    kSubtract,
    kMultiply,
    kAnd,
    kOr,
    kXor,
    kShiftLeft,   // By 0 to 63 bits.
    kShiftRight,  //
    kEqual,       // As in IEEE 754, NaN fails all three.
    kLess,        //
    kLessEqual,   //
    kAddOverflows,
    kSubtractOverflows,
    kMultiplyOverflows,
    kFloorDivide,  // By `number`, which is positive.
    kFloorModulo,  //
    kCountOnes,
    kSquareRoot,
    kConvert,  // A real is cut toward zero. If no word holds it, nothing may depend on the result.
    kReinterpret,
    kChoose,
  };

  using StepId = uint32_t;

  struct Step {
    Op op;
    Sort sort;
    std::array<StepId, 3> operands{};  // Earlier steps. Those that it lacks are the first.
    int64_t number = 0;
  };

  // The first step is FALSE.
  std::vector<Step> steps = {{Op::kConstant, Sort::kTruth}};
  StepId result = 0;
  StepId is_null = 0;
  StepId fails = 0;
  std::string_view failure;
};

// The body of every function that has a formula.
bool run_formula(Formula (*record)(const CallSite&), Call& call, const Scalar* args,
                 Scalar& result) noexcept;

}  // namespace sqlc
