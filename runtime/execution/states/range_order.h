#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/types/scalar.h"

namespace sqlc {

// The start of each build row of a join on inequalities. Its ends are words that order as their
// values do. Rows are sorted by key word and by falling lower end, so a binary search finds the
// first whose lower end is low enough. From there, a row whose upper end is too low leads to the
// next with a higher one, which keeps a few long ranges from making every probe slow.
struct RangeHead {
  // Trying so few rows is quicker than searching them, so they are left as they are.
  static constexpr uint64_t kMostUnsorted = 16;

  uint64_t word;  // 0 without keys.
  uint64_t inverted_lower;
  uint64_t upper;
  uint32_t skip;  // The distance to that next row, or past the last. It starts as 1.
  // The word of such an end holds only its first bytes. The whole Text follows the head.
  bool lower_is_text;
  bool upper_is_text;
};

// Offsets in a row.
inline constexpr uint32_t kLowerText = sizeof(RangeHead);
inline constexpr uint32_t kUpperText = kLowerText + sizeof(Text);

// Sorts consecutive rows, and sets their `skip`.
void order_ranges(std::byte* rows, uint64_t count, size_t row_bytes);

}  // namespace sqlc
