#include "runtime/types/decimal.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <utility>

namespace sqlc {
namespace {

// Holds the product of any two decimals, and the sum of two such products.
using Int256 = _BitInt(256);
constexpr int kWideDigits = 2 * kMaxDecimalDigits;

constexpr auto kWidePowers = [] {
  std::array<Int256, kWideDigits + 1> powers{1};
  for (int i = 1; i <= kWideDigits; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

Int256 wide_magnitude(Int256 value) { return value < 0 ? -value : value; }

Int256 digits_at(Decimal value, int scale) {
  return value.digits * kWidePowers[scale - value.scale];
}

// Of two numbers that are not negative. Wide division is slow, so it is the last resort.
std::pair<Int256, Int256> quotient_and_rest(Int256 a, Int256 b) {
  const auto in = [&]<typename T>(T /*width*/) -> std::pair<Int256, Int256> {
    const T quotient = static_cast<T>(a) / static_cast<T>(b);
    return {quotient, static_cast<T>(a) - quotient * static_cast<T>(b)};
  };
  const Int256 larger = std::max(a, b);
  if (larger <= std::numeric_limits<uint64_t>::max()) return in(uint64_t{});
  return larger <= ~UInt128{0} ? in(UInt128{}) : in(Int256{});
}

Int256 divide_rounding(Int256 a, Int256 b, Rounding rounding) {
  const auto [quotient, rest] = quotient_and_rest(wide_magnitude(a), wide_magnitude(b));
  return rounded(quotient, rest, wide_magnitude(b), (a < 0) != (b < 0), rounding);
}

std::optional<Int128> narrow(Int256 digits) {
  if (wide_magnitude(digits) >= kWidePowers[kMaxDecimalDigits]) return std::nullopt;
  return static_cast<Int128>(digits);
}

// digits * 10^places.
std::optional<Int128> shift(Int256 digits, int places,
                            Rounding rounding = Rounding::kHalfAwayFromZero) {
  if (places == 0 || digits == 0) return narrow(digits);
  if (places < 0) {
    return narrow(divide_rounding(digits, kWidePowers[std::min(-places, kWideDigits)], rounding));
  }
  if (places > kMaxDecimalDigits || !narrow(digits)) return std::nullopt;
  return narrow(digits * kWidePowers[places]);
}

}  // namespace

int count_digits(Int128 value) {
  const auto* above = std::ranges::upper_bound(kPowersOfTen, magnitude(value));
  return std::max(1, static_cast<int>(above - kPowersOfTen.begin()));
}

std::optional<Int128> shift_wide(Int128 digits, int places, Rounding rounding) {
  return shift(digits, places, rounding);
}

std::optional<Int128> add(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  return shift(digits_at(a, common) + digits_at(b, common), scale - common);
}

std::optional<Int128> multiply_wide(Decimal a, Decimal b, int scale) {
  return shift(static_cast<Int256>(a.digits) * b.digits, scale - a.scale - b.scale);
}

std::optional<Int128> divide_wide(Decimal a, Decimal b, int scale, Rounding rounding) {
  const int places = scale + b.scale - a.scale;
  if (places < 0) {
    return narrow(divide_rounding(a.digits, b.digits * kWidePowers[-places], rounding));
  }
  // No divisor brings a dividend of more than 76 digits down to 38.
  if (magnitude(a.digits) >= kWidePowers[kWideDigits - places]) return std::nullopt;
  return narrow(divide_rounding(a.digits * kWidePowers[places], b.digits, rounding));
}

std::optional<Int128> remainder(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  const Int256 rest =
      quotient_and_rest(wide_magnitude(digits_at(a, common)), wide_magnitude(digits_at(b, common)))
          .second;
  return shift(a.digits < 0 ? -rest : rest, scale - common);
}

double to_double(Decimal value) {
  // One operation on two exact doubles rounds correctly.
  constexpr int kExactPowers = 22;
  constexpr Int128 kExactIntegers = Int128{1} << std::numeric_limits<double>::digits;
  if (value.scale == 0) return static_cast<double>(value.digits);
  if (value.scale > 0 && value.scale <= kExactPowers && magnitude(value.digits) <= kExactIntegers) {
    return static_cast<double>(static_cast<int64_t>(value.digits)) /
           static_cast<double>(kPowersOfTen[value.scale]);
  }
  std::array<char, 64> text{};
  fmt::format_to(text.data(), "{}e{}", value.digits, -value.scale);
  return std::strtod(text.data(), nullptr);
}

Decimal to_decimal(double value) {
  std::array<char, 32> buffer{};
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  const size_t mark = text.find('e');
  int64_t digits = 0;
  int count = 0;
  for (const char c : text.substr(0, mark)) {
    if (c < '0') continue;
    digits = digits * 10 + (c - '0');
    ++count;
  }
  int exponent = 0;
  std::from_chars(&text[mark + 2], text.end(), exponent);
  return {value < 0 ? -digits : digits, count - 1 + (text[mark + 1] == '-' ? exponent : -exponent)};
}

}  // namespace sqlc
