#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

// The proleptic Gregorian calendar in UTC. Unlike <chrono>, it covers every DATE.
namespace sqlc::calendar {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

// For a positive divisor.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct Civil {
  int64_t year;
  int month;  // From 1.
  int day;    // From 1.
};

constexpr int days_in_month(int64_t year, int month) {
  static constexpr std::array<uint8_t, 12> kDays = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return kDays[month - 1] + (month == 2 && is_leap_year ? 1 : 0);
}

constexpr bool is_valid(Civil date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= days_in_month(date.year, date.month);
}

// The conversions start a year in March, so that the leap day comes last. From then on every five
// months have 153 days.
inline constexpr int64_t kDaysIn400Years = 146'097;
inline constexpr int64_t kDaysIn4Years = 1'461;
inline constexpr int64_t kEpochFromMarchOfYearZero = 719'468;
// They count from a cycle of 400 years long before any date, since unsigned division is quicker.
inline constexpr int64_t kEarlierCycles = 1 << 24;
inline constexpr int64_t kEarlierDays =
    kEarlierCycles * kDaysIn400Years + kEpochFromMarchOfYearZero;

constexpr int64_t to_days(Civil date) {
  const int last_year = date.month <= 2 ? 1 : 0;
  const uint64_t year = date.year - last_year + 400 * kEarlierCycles;
  const uint64_t leap_days = year / 4 - year / 100 + year / 100 / 4;
  const unsigned day_of_year = (153U * (date.month - 3 + 12 * last_year) + 2) / 5 + date.day - 1;
  return static_cast<int64_t>(365 * year + leap_days + day_of_year) - kEarlierDays;
}

constexpr Civil to_civil(int64_t days) {
  const uint64_t quarter_days = 4 * (days + kEarlierDays) + 3;
  const auto century = static_cast<int64_t>(quarter_days / kDaysIn400Years) - 4 * kEarlierCycles;
  const auto in_century = static_cast<uint32_t>(quarter_days % kDaysIn400Years) | 3U;
  const auto day_of_year = static_cast<int>(in_century % kDaysIn4Years / 4);
  const int months_from_march = (5 * day_of_year + 2) / 153;
  const int next_year = months_from_march >= 10 ? 1 : 0;
  return {100 * century + in_century / kDaysIn4Years + next_year,
          months_from_march + 3 - 12 * next_year,
          day_of_year - (153 * months_from_march + 2) / 5 + 1};
}

constexpr int64_t day_of(int64_t micros) { return floor_div(micros, kMicrosPerDay); }
constexpr int64_t time_of(int64_t micros) { return floor_mod(micros, kMicrosPerDay); }

// Monday is 0.
constexpr int weekday(int64_t days) { return static_cast<int>(floor_mod(days + 3, 7)); }

// From 1.
constexpr int day_of_year(int64_t days) {
  return static_cast<int>(days - to_days({to_civil(days).year, 1, 1})) + 1;
}

// A day that the new month lacks becomes its last.
constexpr int64_t add_months(int64_t days, int64_t months) {
  const Civil date = to_civil(days);
  const int64_t total = date.year * 12 + date.month - 1 + months;
  const int64_t year = floor_div(total, 12);
  const int month = static_cast<int>(floor_mod(total, 12)) + 1;
  return to_days({year, month, std::min(date.day, days_in_month(year, month))});
}

}  // namespace sqlc::calendar
