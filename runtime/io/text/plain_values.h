#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/io/text/padded_text.h"
#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"

// Quick readers for the spellings that programs write, and that most values in text files have.
// Whatever they decline is left to the general ones. All but that of dates need padded text.
namespace sqlc {

// Like -12.50, without leading zeros, and of few enough digits that 64 bits hold them.
struct PlainNumber {
  static constexpr int kMostDigits = 19;

  [[gnu::always_inline]] static std::optional<PlainNumber> scan(std::string_view text) {
    const bool negative = *text.begin() == '-';
    const char* start = text.begin() + (negative ? 1 : 0);
    const size_t size = text.end() - start;
    if (size - 1 > kMostDigits + 1) return std::nullopt;
    uint64_t others = padded::non_digits(start);
    if (size > padded::kStep) others |= padded::non_digits(start + padded::kStep) << padded::kStep;
    others &= (uint64_t{1} << size) - 1;

    int whole = static_cast<int>(size);
    int fraction = 0;
    if (others != 0) {
      whole = std::countr_zero(others);
      fraction = static_cast<int>(size) - whole - 1;
      if (others >> whole != 1 || start[whole] != '.' || whole == 0 || fraction == 0) {
        return std::nullopt;
      }
    }
    const int zero = *start == '0' ? 1 : 0;
    if (zero * whole > 1 || whole - zero + fraction > kMostDigits) return std::nullopt;
    return PlainNumber{start, whole - zero, fraction, negative};
  }

  // Without the sign and the point.
  [[gnu::always_inline]] uint64_t digits() const {
    const int before_point = std::max(whole_digits, 1);
    const uint64_t whole = append_digits(0, start, before_point);
    if (fraction_digits == 0) return whole;
    return append_digits(whole, start + before_point + 1, fraction_digits);
  }

  [[gnu::always_inline]] std::optional<int64_t> as_integer() const {
    const auto value = static_cast<int64_t>(digits());
    if (value < 0 || fraction_digits > 0) return std::nullopt;
    return negative ? -value : value;
  }

  // If both operands are exact, the quotient is rounded once, and rightly.
  [[gnu::always_inline]] std::optional<double> as_real() const {
    const uint64_t value = digits();
    if (value > kLargestExact) return std::nullopt;
    const double real = static_cast<double>(static_cast<int64_t>(value)) / kScales[fraction_digits];
    return std::bit_cast<double>(std::bit_cast<uint64_t>(real) | (uint64_t{negative} << 63U));
  }

  // Whether it has at most 17 digits, and the nearest double is surely printed with the same ones.
  [[gnu::always_inline]] bool surely_survives_as_double() const {
    constexpr long double kSafelyBelowHalf = 0.49;  // The quotient may be off by 0.006.
    const uint64_t value = digits();
    if (value >= kPowersOfTen[17]) return false;
    const long double scale = kScales[fraction_digits];
    const long double exact = static_cast<int64_t>(value) / scale;
    return std::abs(exact - static_cast<double>(exact)) * scale < kSafelyBelowHalf;
  }

  static constexpr uint64_t kLargestExact = uint64_t{1} << 53U;  // In a double.

  const char* start;  // After the sign.
  int whole_digits;   // A lone zero counts as none.
  int fraction_digits;
  bool negative;

 private:
  static constexpr auto kScales = [] {
    std::array<double, kMostDigits + 1> scales{};
    for (int digits = 0; digits <= kMostDigits; ++digits) {
      scales[digits] = static_cast<double>(power_of_ten(digits));
    }
    return scales;
  }();

  // Joins neighbouring digits to pairs, fours and eights.
  static uint64_t value_of_eight(uint64_t word) {
    word = (word & 0x0F0F0F0F0F0F0F0FU) * (1 + (10U << 8U)) >> 8U;
    word = (word & 0x00FF00FF00FF00FFU) * (1 + (100U << 16U)) >> 16U;
    return (word & 0x0000FFFF0000FFFFU) * (1 + (uint64_t{10000} << 32U)) >> 32U;
  }

  [[gnu::always_inline]] static uint64_t append_digits(uint64_t value, const char* at, int count) {
    for (; count > 8; count -= 8, at += 8) {
      value = value * 100'000'000 + value_of_eight(padded::word_at(at));
    }
    return value * static_cast<uint64_t>(kPowersOfTen[count]) +
           value_of_eight(padded::word_at(at) << (64 - 8 * count));
  }
};

// Eight bytes that follow a pattern, in which 0 stands for any digit.
class DigitPattern {
 public:
  [[gnu::always_inline]] DigitPattern(const char* text, const char* pattern) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    const uint64_t wanted = padded::word_at(pattern);
    // A byte overflows if it is above 9 in a digit's place, or above 0 in that of a sign.
    uint64_t room = 0;
    for (int at = 0; at < 8; ++at) room |= uint64_t{pattern[at] == '0' ? 0x76U : 0x7FU} << (8 * at);
    const uint64_t digits = padded::word_at(text) ^ wanted;
    matches_ = (((digits + room) | digits) & (kOnes << 7U)) == 0;
    pairs_ = digits * 10 + (digits >> 8U);
  }

  bool matches() const { return matches_; }
  int pair_at(int at) const { return static_cast<uint8_t>(pairs_ >> (8 * at)); }

 private:
  bool matches_;
  uint64_t pairs_;
};

// Like 2024-01-31.
[[gnu::always_inline]] inline std::optional<calendar::Civil> scan_plain_date(
    std::string_view text) {
  static constexpr std::array<uint8_t, 12> kDays = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (text.size() != 10) return std::nullopt;
  const DigitPattern front(text.begin(), "0000-00-");
  const DigitPattern back(text.begin() + 2, "00-00-00");
  const calendar::Civil date{front.pair_at(0) * 100 + front.pair_at(2), front.pair_at(5),
                             back.pair_at(6)};
  if (!front.matches() || !back.matches() || date.month - 1U >= kDays.size()) return std::nullopt;
  if (date.day - 1U >= kDays[date.month - 1] && !calendar::is_valid(date)) return std::nullopt;
  return date;
}

// Like 2024-01-31 08:05:03.25 or 2024-01-31T08:05:03Z, in microseconds.
[[gnu::always_inline]] inline std::optional<int64_t> scan_plain_timestamp(std::string_view text) {
  constexpr size_t kWholeSeconds = 19;
  constexpr size_t kMostPlaces = 6;
  if (text.size() < kWholeSeconds || (text[10] != ' ' && text[10] != 'T')) return std::nullopt;
  const std::optional<calendar::Civil> date = scan_plain_date(text.substr(0, 10));
  const DigitPattern time(text.begin() + 11, "00:00:00");
  const int hour = time.pair_at(0);
  const int minute = time.pair_at(3);
  const int second = time.pair_at(6);
  if (!date || !time.matches() || hour > 23 || minute > 59 || second > 59) return std::nullopt;

  std::string_view rest = text.substr(kWholeSeconds);
  int64_t micros = 0;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    const size_t places = std::countr_zero(padded::non_digits(rest.begin()));
    if (places == 0 || places > std::min(kMostPlaces, rest.size())) return std::nullopt;
    for (const char digit : rest.substr(0, places)) micros = micros * 10 + (digit - '0');
    micros *= static_cast<int64_t>(kPowersOfTen[kMostPlaces - places]);
    rest.remove_prefix(places);
  }
  if (!rest.empty() && rest != "Z" && rest != "+00" && rest != "+00:00") return std::nullopt;
  return calendar::to_days(*date) * calendar::kMicrosPerDay +
         ((hour * 60 + minute) * 60 + second) * calendar::kMicrosPerSecond + micros;
}

// In any letter case.
[[gnu::always_inline]] inline std::optional<bool> scan_plain_boolean(std::string_view text) {
  constexpr uint64_t kLowerCase = 0x2020202020202020;
  if (text.size() - 4 > 1) return std::nullopt;
  const bool value = text.size() == 4;
  const uint64_t wanted = padded::word_at(&"false   true    "[value ? 8 : 0]);
  const uint64_t differences = (padded::word_at(text.begin()) | kLowerCase) ^ wanted;
  return differences << (64 - 8 * text.size()) == 0 ? std::optional(value) : std::nullopt;
}

}  // namespace sqlc
