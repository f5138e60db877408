#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "runtime/types/type.h"

// Access to the raw arrays that batches and columns are made of.
namespace sqlc {

constexpr uint64_t words_for_bits(uint64_t bits) { return (bits + 63) / 64; }

inline bool test_bit(const uint64_t* words, uint64_t bit) {
  return ((words[bit / 64] >> (bit % 64)) & 1U) != 0;
}

inline void set_bit(uint64_t* words, uint64_t bit) { words[bit / 64] |= uint64_t{1} << (bit % 64); }

inline void clear_bit(uint64_t* words, uint64_t bit) {
  words[bit / 64] &= ~(uint64_t{1} << (bit % 64));
}

// A word whose lowest `count` bits are set, or all of them.
constexpr uint64_t low_bits(uint64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

inline bool is_valid(const uint64_t* validity, uint64_t row) {
  return validity == nullptr || test_bit(validity, row);
}

// Calls `visit` with each NULL among the rows from `begin` up to `end`.
template <typename Visitor>
void for_each_null(const uint64_t* validity, uint64_t begin, uint64_t end, Visitor&& visit) {
  if (validity == nullptr) return;
  for (uint64_t first = begin / 64 * 64; first < end; first += 64) {
    uint64_t nulls = ~validity[first / 64] & low_bits(end - first);
    if (first < begin) nulls &= ~low_bits(begin - first);
    for (; nulls != 0; nulls &= nulls - 1) visit(first + std::countr_zero(nulls));
  }
}

inline const void* element_at(const void* values, int width, uint64_t index) {
  return static_cast<const std::byte*>(values) + index * width;
}

// Calls `visit` with a zero of the signed integer type of 1, 2, 4, 8 or 16 bytes.
template <typename Visitor>
decltype(auto) with_integer_type(int width, Visitor&& visit) {
  switch (width) {
    case 1:
      return visit(int8_t{});
    case 2:
      return visit(int16_t{});
    case 4:
      return visit(int32_t{});
    case 8:
      return visit(int64_t{});
    default:
      return visit(Int128{});
  }
}

inline Int128 load_integer(const void* values, int width, uint64_t index) {
  return with_integer_type(
      width, [&]<typename T>(T) -> Int128 { return static_cast<const T*>(values)[index]; });
}

inline void store_integer(void* values, int width, uint64_t index, Int128 value) {
  with_integer_type(width,
                    [&]<typename T>(T) { static_cast<T*>(values)[index] = static_cast<T>(value); });
}

// Copies integers between arrays of any two widths. They must fit, once `added` is added.
void copy_integers(void* to, int to_width, const void* from, int from_width, uint64_t count,
                   Int128 added = 0);

inline double load_real(const void* values, int width, uint64_t index) {
  return width == sizeof(float) ? static_cast<const float*>(values)[index]
                                : static_cast<const double*>(values)[index];
}

}  // namespace sqlc
