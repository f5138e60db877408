#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/expression/call.h"

namespace sqlc {

// One overload of a scalar function, as a kCall refers to it. The registry owns it.
// LIKE is the function "like" of (text, pattern), where a backslash escapes.
struct ScalarFunction {
  std::string_view name;
  ScalarBody body;
  bool takes_nulls = false;
  bool may_return_null = false;
  bool can_fail = false;
  bool deterministic = true;
  std::optional<Range> range;  // Of its results, if that is narrower than their type's.
};

// The aggregates that plans contain. Others, such as avg, are expressions over these.
enum class AggregateKind : uint8_t {
  kCount,     // Of the rows where no argument is NULL. It has any number of arguments.
  kSum,       // Exact numbers into any exact type of their scale, or DOUBLE into DOUBLE.
  kMin,       // These skip NULLs, and have their argument's type.
  kMax,       //
  kAnyValue,  // The value of some row, which may be NULL.
  kCalled,    // Runs an AggregateBody.
};

struct AggregateFunction {
  std::string_view name;
  AggregateKind kind;
  const AggregateBody* body = nullptr;
};

// The function of any kind but kCalled.
const AggregateFunction& builtin_aggregate(AggregateKind kind);

}  // namespace sqlc
