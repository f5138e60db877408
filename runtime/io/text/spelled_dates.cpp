#include "runtime/io/text/spelled_dates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <utility>

#include "runtime/types/calendar.h"

namespace sqlc {
namespace {

// Reads from left to right. After a failure it goes on with zeros, and `finished` is false.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  bool finished() const { return valid_ && rest_.empty(); }

  int64_t days(DateOrder order) {
    int year = 0;
    int month = month_name();
    int day = 0;
    if (month != 0) {
      require(take_any(" "));
      day = number(1, 2);
      take(",");
      require(take_any(" "));
      year = number(4, 4);
    } else if (const char sign = take_any("+-"); sign != 0) {
      year = sign == '-' ? -number(4, 7) : number(5, 7);
      require(take("-"));
      month = number(2, 2);
      require(take("-"));
      day = number(2, 2);
    } else if (digits_ahead() == 4) {
      year = number(4, 4);
      const char separator = take_any("-/.");
      month = month_name_or_number();
      require(separator != 0 && take_any("-/.") == separator);
      day = number(1, 2);
    } else {
      day = number(1, 2);
      if (!valid_) return 0;
      const char separator = take_any("-/. ");
      const bool named = digits_ahead() == 0;
      month = month_name_or_number();
      require(separator != 0 && take_any("-/. ") == separator && (named || separator != ' '));
      year = number(4, 4);
      // No country writes the month first with dots.
      if (!named && separator != '.' && order == DateOrder::kMonthFirst) std::swap(day, month);
    }
    const calendar::Civil date{year, month, day};
    require(calendar::is_valid(date));
    return valid_ ? calendar::to_days(date) : 0;
  }

  // From midnight in UTC.
  int64_t time_micros() {
    require(take(", ") || take_any("T "));
    int hour = number(1, 2);
    require(take(":"));
    const int minute = number(2, 2);
    int second = 0;
    int64_t micros = 0;
    if (take(":")) {
      second = number(2, 2);
      if (take_any(".,") != 0) micros = fraction_micros();
    }
    take(" ");
    if (const bool afternoon = take("PM"); afternoon || take("AM")) {
      require(hour >= 1 && hour <= 12);
      hour = (hour % 12) + (afternoon ? 12 : 0);
      take(" ");
    }
    require(hour < 24 && minute < 60 && second < 60);
    const int64_t minutes = (hour * 60) + minute - zone_minutes();
    return (((minutes * 60) + second) * calendar::kMicrosPerSecond) + micros;
  }

  bool at_end() const { return rest_.empty() || !valid_; }

 private:
  void require(bool condition) { valid_ &= condition; }

  bool take(std::string_view word) {
    // The first letter settles most tries without a call.
    if (rest_.empty() || absl::ascii_tolower(rest_.front()) != absl::ascii_tolower(word.front()) ||
        !absl::StartsWithIgnoreCase(rest_, word)) {
      return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }

  // The sign that came, or 0.
  char take_any(std::string_view signs) {
    if (rest_.empty() || !signs.contains(rest_.front())) return 0;
    const char sign = rest_.front();
    rest_.remove_prefix(1);
    return sign;
  }

  size_t digits_ahead() const {
    size_t count = 0;
    while (count < rest_.size() && absl::ascii_isdigit(rest_[count])) ++count;
    return count;
  }

  int number(size_t fewest, size_t most) {
    const size_t count = std::min(digits_ahead(), most);
    require(count >= fewest);
    int value = 0;
    for (const char digit : rest_.substr(0, count)) value = (value * 10) + (digit - '0');
    rest_.remove_prefix(count);
    return value;
  }

  int64_t fraction_micros() {
    const auto count = static_cast<int>(std::min<size_t>(digits_ahead(), 9));
    return static_cast<int64_t>(number(1, 9) * power_of_ten(9 - count)) / 1000;
  }

  // From 1, or 0 if there is none.
  int month_name() {
    if (rest_.empty() || !absl::ascii_isalpha(rest_.front())) return 0;
    const char initial = absl::ascii_toupper(rest_.front());
    for (int month = 0; month < 12; ++month) {
      const std::string_view name = calendar::kMonthNames[month];
      if (name.front() != initial) continue;
      if (take(name) || take(name.substr(0, 3))) return month + 1;
    }
    return 0;
  }

  int month_name_or_number() {
    const int named = month_name();
    return named != 0 ? named : number(1, 2);
  }

  int zone_minutes() {
    if (rest_.empty() || take("Z") || take("UTC") || take("GMT")) return 0;
    const char sign = take_any("+-");
    const int hours = number(2, 2);
    const int minutes = take(":") || !rest_.empty() ? number(2, 2) : 0;
    require(sign != 0 && hours <= 18 && minutes < 60);
    return ((hours * 60) + minutes) * (sign == '-' ? -1 : 1);
  }

  std::string_view rest_;
  bool valid_ = true;
};

}  // namespace

std::optional<SpelledDate> parse_spelled_date(std::string_view text, DateOrder order) {
  if (text.size() < std::string_view("1.1.2024").size()) return std::nullopt;
  DateScanner scanner(text);
  const int64_t days = scanner.days(order);
  SpelledDate date{Int128{days} * calendar::kMicrosPerDay, !scanner.at_end()};
  if (date.has_time) date.micros += scanner.time_micros();
  if (!scanner.finished() || !std::in_range<int32_t>(days)) return std::nullopt;
  return date;
}

}  // namespace sqlc
