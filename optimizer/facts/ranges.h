#pragma once

#include <optional>

#include "runtime/expression/expr.h"

// Interval arithmetic. A result is missing if it may exceed 128 bits.
namespace sqlc::ranges {

std::optional<Range> add(Range a, Range b);
std::optional<Range> subtract(Range a, Range b);
std::optional<Range> multiply(Range a, Range b);

// The values of `range` within `bounds`. If there are none, no value exists and any range is true.
Range clamp(Range range, Range bounds);
// The values x for which `x comparison y` may hold with a y of `other`.
Range satisfying(ExprKind comparison, Range other);

}  // namespace sqlc::ranges
