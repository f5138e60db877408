#include "runtime/types/text_form.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>
#include <utility>

#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"
#include "runtime/types/text_reader.h"
#include "runtime/types/time_zone.h"
#include "runtime/types/utf8.h"

namespace sqlc {
namespace {

using calendar::kMicrosPerDay;
using calendar::kMicrosPerHour;
using calendar::kMicrosPerMinute;
using calendar::kMicrosPerSecond;

constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i)
    pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  return pairs;
}();

// Spells a value from its end, so that it takes one append.
class Backwards {
 public:
  void put(char sign) { *--start_ = sign; }
  void put_pair(uint64_t below_hundred) {
    start_ -= 2;
    std::memcpy(start_, &kDigitPairs[below_hundred], 2);
  }
  // Puts the last digits of the number, and takes them from it.
  template <typename Unsigned>
  void put_last(Unsigned& number, size_t digits) {
    for (; digits >= 2; digits -= 2, number /= 100) put_pair(static_cast<uint64_t>(number % 100));
    if (digits == 1) put(static_cast<char>('0' + std::exchange(number, number / 10) % 10));
  }
  template <typename Unsigned>
  void put_whole(Unsigned number) {
    while (number >= 100) put_last(number, 2);
    put_pair(static_cast<uint64_t>(number));
    start_ += number < 10 ? 1 : 0;
  }
  void append_to(std::string& out) const { out.append(start_, text_.end() - start_); }

 private:
  std::array<char, 48> text_;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  char* start_ = text_.end();
};

void append_exact(std::string& out, Int128 value, size_t scale) {
  Backwards text;
  const auto put_digits = [&](auto digits) {
    text.put_last(digits, scale);
    if (scale > 0) text.put('.');
    text.put_whole(digits);
  };
  const auto digits = static_cast<UInt128>(magnitude(value));
  digits >> 64U == 0 ? put_digits(static_cast<uint64_t>(digits)) : put_digits(digits);
  if (value < 0) text.put('-');
  text.append_to(out);
}

// As Java prints it: the shortest digits that identify it, and always a fraction.
template <typename Real>
void append_real(std::string& out, Real value) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    return;
  }
  const bool plain = value == 0 || (std::abs(value) >= Real(1e-3) && std::abs(value) < Real(1e7));
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> buffer{};
  const std::string_view text(buffer.data(),
                              std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  const std::string_view mantissa = text.substr(0, text.find('e'));
  out += mantissa;
  if (!mantissa.contains('.')) out += ".0";
  if (plain) return;
  const std::string_view exponent = text.substr(mantissa.size() + 1);
  out += exponent.starts_with('-') ? "E-" : "E";
  out += exponent.substr(exponent.find_first_not_of("+-0"));
}

void put_date(Backwards& text, int64_t days) {
  const auto [year, month, day] = calendar::to_civil(days);
  text.put_pair(day);
  text.put('-');
  text.put_pair(month);
  text.put('-');
  auto digits = static_cast<uint64_t>(std::abs(year));
  text.put_last(digits, 4);
  if (digits != 0) text.put_whole(digits);
  if (year < 0 || year > 9999) text.put(year < 0 ? '-' : '+');
}

// With the space that precedes it.
void put_time(Backwards& text, uint64_t micros) {
  if (uint64_t fraction = micros % kMicrosPerSecond; fraction != 0) {
    size_t digits = 6;
    for (; fraction % 10 == 0; fraction /= 10) --digits;
    text.put_last(fraction, digits);
    text.put('.');
  }
  text.put_pair(micros / kMicrosPerSecond % 60);
  text.put(':');
  text.put_pair(micros / kMicrosPerMinute % 60);
  text.put(':');
  text.put_pair(micros / kMicrosPerHour);
  text.put(' ');
}

void append_date(std::string& out, int64_t days) {
  Backwards text;
  put_date(text, days);
  text.append_to(out);
}

// Microseconds within a second, if there are any.
void append_fraction(std::string& out, int64_t micros) {
  if (micros == 0) return;
  append_padded(out += '.', micros, 6);
  out.erase(out.find_last_not_of('0') + 1);
}

void append_timestamp(std::string& out, int64_t micros) {
  Backwards text;
  put_time(text, calendar::time_of(micros));
  put_date(text, calendar::day_of(micros));
  text.append_to(out);
}

TimeField next(TimeField field) { return static_cast<TimeField>(std::to_underlying(field) + 1); }

char separator_before(TimeField field) {
  if (field == TimeField::kMonth) return '-';
  return field == TimeField::kHour ? ' ' : ':';
}

// "' DAY TO HOUR"
void append_fields(std::string& out, Type interval) {
  const auto append_name = [&](TimeField field) {
    for (const char letter : name_of(field)) out += absl::ascii_toupper(letter);
  };
  out += "' ";
  append_name(interval.first_field());
  if (interval.first_field() == interval.last_field()) return;
  out += " TO ";
  append_name(interval.last_field());
}

void append_interval(std::string& out, Type type, Int128 value) {
  out += value < 0 ? "INTERVAL '-" : "INTERVAL '";
  auto rest = static_cast<uint64_t>(magnitude(value));
  for (TimeField field = type.first_field(); field <= type.last_field(); field = next(field)) {
    if (field != type.first_field()) out += separator_before(field);
    append_padded(out, rest / length_of(field), field >= TimeField::kHour ? 2 : 1);
    rest %= length_of(field);
  }
  if (type.last_field() == TimeField::kSecond) append_fraction(out, static_cast<int64_t>(rest));
  append_fields(out, type);
}

void append_literal(std::string& out, Type type, const Scalar& value) {
  if (value.null) {
    out += "NULL";
  } else if (type == TypeId::kBoolean) {
    out += value.integer != 0 ? "TRUE" : "FALSE";
  } else if (type == TypeId::kBinary) {
    out += "X'";
    for (const unsigned char byte : value.text.view()) out += fmt::format("{:02X}", byte);
    out += '\'';
  } else if (type == TypeId::kString) {
    out += '\'';
    for (const char c : value.text.view()) {
      if (c == '\'' || c == '\\' || c == '\n') out += '\\';
      out += c == '\n' ? 'n' : c;
    }
    out += '\'';
  } else if (type == TypeId::kDate || type == TypeId::kTimestamp) {
    append_text_form(out += type == TypeId::kDate ? "DATE '" : "TIMESTAMP '", type, value);
    out += '\'';
  } else {
    append_text_form(out, type, value);
  }
}

// Without the spaces and control characters around it.
std::string_view trimmed(std::string_view text) {
  const auto blank = [](unsigned char c) { return c <= ' ' || c == 0x7F; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<Int128> parse_boolean(std::string_view text) {
  const auto matches = [&](std::string_view word) { return absl::EqualsIgnoreCase(text, word); };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, matches)) return 1;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n", "0"}, matches)) return 0;
  return std::nullopt;
}

// std::from_chars and fast_float read a minus sign, but no plus sign.
std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::optional<Int128> parse_integer(std::string_view text) {
  text = without_plus(text);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

template <typename Real>
std::optional<Scalar> parse_real(std::string_view text) {
  text = without_plus(text);
  Real value = 0;
  // A number out of range has become zero or infinity, as in Java.
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || text.ends_with(')')) return std::nullopt;
  const bool suffixed =
      end + 1 == text.end() && std::string_view("dDfF").contains(*end) && end[-1] <= '9';
  return end == text.end() || suffixed ? std::optional(Scalar::of_real(value)) : std::nullopt;
}

std::optional<Int128> parse_decimal(std::string_view text, int scale) {
  TextReader reader(text);
  const int sign = reader.sign();
  // The number is digits * 10^(places - scale). Of the digits past 38, only the first can matter.
  Int128 digits = 0;
  int64_t places = scale;
  std::optional<int> first_dropped;
  const auto read_digits = [&](int place) {
    const bool any = reader.at_digit();
    while (reader.at_digit()) {
      const int digit = reader.digit();
      places += place;
      if (digits < kPowersOfTen[kMaxDecimalDigits - 1]) {
        digits = digits * 10 + digit;
      } else {
        first_dropped = first_dropped.value_or(digit);
        ++places;
      }
    }
    return any;
  };
  const bool whole = read_digits(0);
  const bool fraction = reader.skip('.') && read_digits(-1);
  if (reader.skip('e') || reader.skip('E')) {
    const int direction = reader.sign();
    const auto exponent = reader.number(1, 10);
    if (!exponent) return std::nullopt;
    places += direction * *exponent;
  }
  if (!(whole || fraction) || !reader.at_end()) return std::nullopt;
  if (places == 0) return sign * (digits + (first_dropped >= 5 ? 1 : 0));
  return rescale({sign * digits, 0}, static_cast<int>(std::clamp<int64_t>(places, -99, 99)));
}

// yyyy[-m[-d]]. Only a whole date may be followed by more, after a space or a T.
std::optional<int64_t> read_date(TextReader& reader) {
  const int sign = reader.sign();
  const auto year = reader.number(4, 7);
  const auto month = reader.skip('-') ? reader.number(1, 2) : 1;
  const bool has_day = reader.skip('-');
  const auto day = has_day ? reader.number(1, 2) : 1;
  if (!year || !month || !day) return std::nullopt;
  if (!reader.at_end() && !(has_day && (reader.skip(' ') || reader.skip('T')))) return std::nullopt;
  const calendar::Civil date{sign * *year, static_cast<int>(*month), static_cast<int>(*day)};
  return calendar::is_valid(date) ? std::optional(calendar::to_days(date)) : std::nullopt;
}

// h[:m[:s[.fraction]]]
std::optional<int64_t> read_time(TextReader& reader) {
  const auto hour = reader.number(1, 2);
  const auto minute = reader.skip(':') ? reader.number(1, 2) : 0;
  const bool has_second = reader.skip(':');
  const auto second = has_second ? reader.number(1, 2) : 0;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59)
    return std::nullopt;
  const int64_t fraction = has_second && reader.skip('.') ? reader.fraction() : 0;
  return *hour * kMicrosPerHour + *minute * kMicrosPerMinute + *second * kMicrosPerSecond +
         fraction;
}

// A date and perhaps a time, as clocks show it.
std::optional<Int128> read_local_time(TextReader& reader) {
  const auto days = read_date(reader);
  const auto time = reader.at_end() ? 0 : read_time(reader);
  if (!days || !time) return std::nullopt;
  return Int128{*days} * kMicrosPerDay + *time;
}

std::optional<Int128> parse_timestamp(std::string_view text) {
  TextReader reader(text);
  const std::optional<Int128> local = read_local_time(reader);
  reader.skip(' ');
  if (!local || reader.at_end()) return local;
  const std::string_view name = reader.rest();
  if (const auto offset = reader.zone_offset(); offset && reader.at_end()) return *local - *offset;
  const std::optional<TimeZone> zone = TimeZone::find(name);
  if (!zone || !fits(TypeId::kTimestamp, *local)) return std::nullopt;
  return *local - zone->offset_at_local(static_cast<int64_t>(*local));
}

// What append_interval writes, or only the part between its quotes.
std::optional<Int128> parse_interval(std::string_view text, Type type) {
  TextReader reader(text);
  const bool quoted = reader.skip("INTERVAL ");
  int sign = quoted ? reader.sign() : 1;
  if (quoted && !reader.skip('\'')) return std::nullopt;
  sign *= reader.sign();
  Int128 total = 0;
  int64_t bound = 0;  // The length of the field before, which a later one must stay below.
  for (TimeField field = type.first_field(); field <= type.last_field(); field = next(field)) {
    const bool is_first = field == type.first_field();
    if (!is_first && !reader.skip(separator_before(field))) return std::nullopt;
    const auto count = reader.number(1, is_first ? 18 : 2);
    if (!count || (!is_first && *count * length_of(field) >= bound)) return std::nullopt;
    bound = length_of(field);
    total += Int128{*count} * bound;
  }
  if (type.last_field() == TimeField::kSecond && reader.skip('.')) total += reader.fraction();
  std::string ending;
  if (quoted) append_fields(ending, type);
  return absl::EqualsIgnoreCase(reader.rest(), ending) ? std::optional(sign * total) : std::nullopt;
}

std::optional<Int128> parse_integer_storage(std::string_view text, Type type) {
  switch (type.id()) {
    case TypeId::kNull:
      return std::nullopt;
    case TypeId::kBoolean:
      return parse_boolean(text);
    case TypeId::kDecimal:
      return parse_decimal(text, type.scale());
    case TypeId::kDate: {
      TextReader reader(text);
      return read_date(reader);
    }
    case TypeId::kTimestamp:
      return parse_timestamp(text);
    case TypeId::kMonthInterval:
    case TypeId::kDayInterval:
      return parse_interval(text, type);
    default:
      return parse_integer(text);
  }
}

}  // namespace

void append_padded(std::string& out, Int128 value, size_t width) {
  std::array<char, 40> digits;
  const char* end =
      value == static_cast<uint64_t>(value)
          ? std::to_chars(digits.begin(), digits.end(), static_cast<uint64_t>(value)).ptr
          : fmt::format_to(digits.data(), "{}", value);
  const auto size = static_cast<size_t>(end - digits.data());
  if (size < width) out.append(width - size, '0');
  out.append(digits.data(), size);
}

void append_text_form(std::string& out, Type type, const Scalar& value) {
  switch (type.id()) {
    case TypeId::kBoolean:
      out += value.integer != 0 ? "true" : "false";
      return;
    case TypeId::kDate:
      append_date(out, static_cast<int64_t>(value.integer));
      return;
    case TypeId::kTimestamp:
      append_timestamp(out, static_cast<int64_t>(value.integer));
      return;
    case TypeId::kMonthInterval:
    case TypeId::kDayInterval:
      append_interval(out, type, value.integer);
      return;
    case TypeId::kFloat:
      append_real(out, static_cast<float>(value.real));
      return;
    case TypeId::kDouble:
      append_real(out, value.real);
      return;
    case TypeId::kString:
    case TypeId::kBinary:
      out += value.text.view();
      return;
    default:
      append_exact(out, value.integer, type.scale());
  }
}

std::optional<Scalar> parse_text_form(std::string_view text, Type type) {
  if (type.is_text()) return Scalar::of_text(text);
  text = trimmed(text);
  if (type == TypeId::kFloat) return parse_real<float>(text);
  if (type == TypeId::kDouble) return parse_real<double>(text);
  const std::optional<Int128> value = parse_integer_storage(text, type);
  return value && fits(type, *value) ? std::optional(Scalar::of_integer(*value)) : std::nullopt;
}

std::optional<int64_t> parse_time_of_day(std::string_view text, int64_t now) {
  TextReader reader(trimmed(text));
  const bool is_marked = reader.skip('T');
  const std::string_view time = reader.rest();
  TextReader ahead = reader;
  if (!is_marked && !(ahead.number(1, 2) && ahead.skip(':'))) return std::nullopt;
  const std::optional<int64_t> local = read_time(reader);
  if (!local) return std::nullopt;

  const auto on_day_of = [&](Int128 micros) {
    std::string whole;
    append_text_form(whole, TypeId::kDate,
                     Scalar::of_integer(calendar::day_of(static_cast<int64_t>(micros))));
    return parse_timestamp(whole.append(" ").append(time));
  };
  const std::optional<Int128> guess = on_day_of(now);
  if (!guess) return std::nullopt;
  const Int128 offset = now - calendar::time_of(now) + *local - *guess;
  return on_day_of(now + offset).transform([](Int128 micros) {
    return static_cast<int64_t>(micros);
  });
}

std::string_view without_time_zone(std::string_view text) {
  text = trimmed(text);
  TextReader reader(text);
  if (!parse_timestamp(text) || !read_local_time(reader)) return text;
  return text.substr(0, text.size() - reader.rest().size());
}

std::string short_literal(Type type, Scalar value) {
  constexpr size_t kLongestText = 100;
  const bool cut = type.is_text() && !value.null && value.text.size > kLongestText;
  if (cut) {
    value.text.size = kLongestText;
    while (value.text.size > 0 && !utf8::starts_character(value.text.data[value.text.size]))
      --value.text.size;
  }
  std::string out;
  append_literal(out, type, value);
  return cut ? out + "..." : out;
}

}  // namespace sqlc
