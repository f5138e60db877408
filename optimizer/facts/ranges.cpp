#include "optimizer/facts/ranges.h"

#include <algorithm>

namespace sqlc::ranges {

std::optional<Range> add(Range a, Range b) {
  Range sum;
  if (__builtin_add_overflow(a.min, b.min, &sum.min)) return std::nullopt;
  if (__builtin_add_overflow(a.max, b.max, &sum.max)) return std::nullopt;
  return sum;
}

std::optional<Range> subtract(Range a, Range b) {
  Range difference;
  if (__builtin_sub_overflow(a.min, b.max, &difference.min)) return std::nullopt;
  if (__builtin_sub_overflow(a.max, b.min, &difference.max)) return std::nullopt;
  return difference;
}

std::optional<Range> multiply(Range a, Range b) {
  std::optional<Range> products;
  for (const Int128 x : {a.min, a.max}) {
    for (const Int128 y : {b.min, b.max}) {
      Int128 product = 0;
      if (__builtin_mul_overflow(x, y, &product)) return std::nullopt;
      const Range corner{product, product};
      products = products.value_or(corner).hull(corner);
    }
  }
  return products;
}

Range clamp(Range range, Range bounds) {
  return {std::clamp(range.min, bounds.min, bounds.max),
          std::clamp(range.max, bounds.min, bounds.max)};
}

Range satisfying(ExprKind comparison, Range other) {
  constexpr Range kAll = Range::of_width(sizeof(Int128));
  switch (comparison) {
    case ExprKind::kEqual:
      return other;
    case ExprKind::kLess:
      return {kAll.min, other.max - 1};
    case ExprKind::kLessEqual:
      return {kAll.min, other.max};
    case ExprKind::kGreater:
      return {other.min + 1, kAll.max};
    case ExprKind::kGreaterEqual:
      return {other.min, kAll.max};
    default:
      return kAll;
  }
}

}  // namespace sqlc::ranges
