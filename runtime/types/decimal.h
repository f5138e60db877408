#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/types/type.h"

namespace sqlc {

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalDigits + 1> powers{};
  for (int i = 0; i <= kMaxDecimalDigits; ++i) powers[i] = power_of_ten(i);
  return powers;
}();

// The number digits / 10^scale, where digits has at most 38 of them.
struct Decimal {
  Int128 digits;
  int scale;
};

enum class Rounding : uint8_t { kHalfAwayFromZero, kHalfEven, kTowardZero, kFloor, kCeiling };

constexpr Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }
// At least 1.
int count_digits(Int128 value);

// The same as type.range().contains(value), but quick enough for every row.
inline bool fits(Type type, Int128 value) {
  switch (type.id()) {
    case TypeId::kDecimal:
      return -kPowersOfTen[type.precision()] < value && value < kPowersOfTen[type.precision()];
    case TypeId::kInt:
    case TypeId::kDate:
      return value == static_cast<int32_t>(value);
    case TypeId::kBigInt:
    case TypeId::kTimestamp:
    case TypeId::kDayInterval:
      return value == static_cast<int64_t>(value);
    default:
      return type.range().contains(value);
  }
}

// A quotient with its sign, from the magnitudes of a division.
template <typename Integer>
Integer rounded(Integer quotient, Integer rest, Integer divisor, bool negative, Rounding rounding) {
  const auto rounds_away = [&] {
    switch (rounding) {
      case Rounding::kHalfAwayFromZero:
        return 2 * rest >= divisor;
      case Rounding::kHalfEven:
        return 2 * rest + (quotient & 1) > divisor;
      case Rounding::kTowardZero:
        return false;
      case Rounding::kFloor:
        return negative;
      case Rounding::kCeiling:
        return !negative;
    }
    std::unreachable();
  };
  quotient += rounds_away() && rest != 0 ? 1 : 0;
  return negative ? -quotient : quotient;
}

// digits * 10^places, for what rescale cannot compute in one word.
std::optional<Int128> shift_wide(Int128 digits, int places, Rounding rounding);

// The digits at any other scale, or nothing if there would be more than 38.
[[gnu::always_inline]] inline std::optional<Int128> rescale(
    Decimal value, int scale, Rounding rounding = Rounding::kHalfAwayFromZero) {
  constexpr int kWordDigits = 18;
  const int places = scale - value.scale;
  if (magnitude(value.digits) >= kPowersOfTen[kWordDigits] || std::abs(places) > kWordDigits) {
    return shift_wide(value.digits, places, rounding);
  }
  const auto digits = static_cast<int64_t>(value.digits);
  const auto unit = static_cast<int64_t>(kPowersOfTen[std::abs(places)]);
  if (places >= 0) return Int128{digits} * unit;
  return rounded(std::abs(digits) / unit, std::abs(digits) % unit, unit, digits < 0, rounding);
}

// The digits of the exact result, rounded to `scale`, or nothing if there would be more than 38.
// Scales are from 0 to 38, and no divisor is zero.
std::optional<Int128> add(Decimal a, Decimal b, int scale);
std::optional<Int128> remainder(Decimal a, Decimal b, int scale);
std::optional<Int128> multiply_wide(Decimal a, Decimal b, int scale);
std::optional<Int128> divide_wide(Decimal a, Decimal b, int scale, Rounding rounding);

// These are the same, and quick while 128 bits hold each step.
[[gnu::always_inline]] inline std::optional<Int128> divide(
    Decimal a, Decimal b, int scale, Rounding rounding = Rounding::kHalfAwayFromZero) {
  const int places = scale + b.scale - a.scale;
  if (places < 0 || places > kMaxDecimalDigits ||
      magnitude(a.digits) >= kPowersOfTen[kMaxDecimalDigits - places])
    return divide_wide(a, b, scale, rounding);
  const UInt128 dividend = magnitude(a.digits) * kPowersOfTen[places];
  const UInt128 divisor = magnitude(b.digits);
  const UInt128 quotient = dividend / divisor;
  return static_cast<Int128>(rounded(quotient, dividend - quotient * divisor, divisor,
                                     (a.digits < 0) != (b.digits < 0), rounding));
}

[[gnu::always_inline]] inline std::optional<Int128> multiply(Decimal a, Decimal b, int scale) {
  const int lost_digits = a.scale + b.scale - scale;
  if (!fits(TypeId::kBigInt, a.digits) || !fits(TypeId::kBigInt, b.digits) || lost_digits <= 0 ||
      lost_digits > kMaxDecimalDigits)
    return multiply_wide(a, b, scale);
  return divide({a.digits * b.digits, 0}, {kPowersOfTen[lost_digits], 0}, 0);
}

// The nearest double.
double to_double(Decimal value);
// The shortest decimal that reads back as this finite double. Its scale can be anything.
Decimal to_decimal(double value);

// The digits of the nearest decimal of this scale, quickly, unless they are many or a tie is near.
// Elsewhere the error of scaling a double cannot change which way it rounds.
inline std::optional<int64_t> digits_clear_of_tie(double value, int scale) {
  if (scale < 0 || scale > std::numeric_limits<double>::digits10) return std::nullopt;
  const double scaled = value * static_cast<double>(static_cast<int64_t>(kPowersOfTen[scale]));
  if (!(std::abs(scaled) < 1e13)) return std::nullopt;
  const auto digits = static_cast<int64_t>(scaled + std::copysign(0.5, scaled));
  const bool clear = std::abs(scaled - static_cast<double>(digits)) < 0.49;
  return clear ? std::optional(digits) : std::nullopt;
}

}  // namespace sqlc
