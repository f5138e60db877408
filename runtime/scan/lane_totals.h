#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/types/scalar.h"

// The vector kernels that aggregate a morsel a column at a time. Each of a few groups has a mask of
// its rows, and a total in every lane of a vector.
namespace sqlc {

// The groups that have rows in a morsel.
struct LaneGroups {
  static constexpr size_t kMostGroups = 16;
  static constexpr size_t kMostRows = 16384;
  using Mask = std::array<uint64_t, kMostRows / 64>;

  uint64_t words;  // Of each mask.
  uint64_t count;
  std::array<uint64_t, kMostGroups> slots;
  std::array<uint64_t, kMostGroups> rows;
  std::array<Mask, kMostGroups> masks;
};

enum class LaneTotal : uint8_t { kCount, kSum, kMin, kMax };

// The values of an aggregate for the rows of a morsel.
struct LaneValues {
  uint8_t width;  // At most 8 bytes.
  bool real;
  LaneTotal total;
  int64_t base;  // What each integer has to be added to.
};

extern "C" {

// Groups the `selected` rows, whose number it returns, by their `slots`. Those are less than
// `slot_count`, and are not read if that is 1. `rows` is a multiple of 64.
uint64_t sqlc_group_lanes(LaneGroups* groups, const uint64_t* selected, uint64_t rows,
                          const uint8_t* slots, uint64_t slot_count) noexcept;

// Writes each group's total, and returns them. Sums of integers are exact. `validity` is null if no
// value is NULL.
const Scalar* sqlc_total_lanes(const LaneGroups* groups, const LaneValues* form,
                               const std::byte* values, const uint64_t* validity,
                               Scalar* totals) noexcept;
}

}  // namespace sqlc
