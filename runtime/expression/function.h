#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/expression/call.h"

namespace sqlc {

struct Formula;

// One overload of a scalar function, as a kCall refers to it. The registry owns it.
// LIKE is the function "like" of (text, pattern), where a backslash escapes.
struct ScalarFunction {
  std::string_view name;
  ScalarBody body;
  bool takes_nulls = false;
  bool may_return_null = false;
  bool can_fail = false;
  bool deterministic = true;
  // While its other arguments stay the same, a greater value of the one that is not text gives no
  // smaller result. Any NULLs for values come first.
  bool rises = false;
  std::optional<Range> range;  // Of its results, if that is narrower than their type's.
  Formula (*formula)(const CallSite&) = nullptr;  // What its body does, if that is only arithmetic.
  BatchBody batch = nullptr;                      // If many rows at once are much quicker.
};

// The aggregates that plans contain. Others, such as avg, are expressions over these.
enum class AggregateKind : uint8_t {
  kCount,     // Of the rows where no argument is NULL. It has any number of arguments.
  kSum,       // Exact numbers into any exact type of their scale, or DOUBLE into DOUBLE.
  kMin,       // These skip NULLs, and have their argument's type.
  kMax,       //
  kAnyValue,  // The value of some row, which may be NULL.
  kCalled,    // Runs an AggregateBody, or `combine`.
};

struct AggregateFunction {
  std::string_view name;
  AggregateKind kind;
  const AggregateBody* body = nullptr;
  // An operation on two integers that gives the result if it is applied to all the values that are
  // not NULL, in any order.
  const ScalarFunction* combine = nullptr;
  // The same aggregate over (x, n), where each x comes once, and stands for n rows.
  const AggregateFunction* of_counts = nullptr;
  // For values of a type, a form that follows a window's frame in logarithmic time. That has a last
  // argument more, which is TRUE to take back a row that it was given before, and it cannot merge.
  const AggregateFunction& (*sliding)(Type) = nullptr;
};

// The function of any kind but kCalled.
const AggregateFunction& builtin_aggregate(AggregateKind kind);

}  // namespace sqlc
