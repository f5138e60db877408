#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace sqlc {

// Makes the bits of a double order as it does, and undoes that.
constexpr int64_t flip_negative(int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

// An integer in the order of doubles, where NaN is greatest and -0.0 precedes 0.0.
inline int64_t ordered_word(double value) {
  constexpr auto kNan = std::bit_cast<int64_t>(std::numeric_limits<double>::quiet_NaN());
  return std::isnan(value) ? kNan : flip_negative(std::bit_cast<int64_t>(value));
}

}  // namespace sqlc
