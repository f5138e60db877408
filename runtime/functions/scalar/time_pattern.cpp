#include "runtime/functions/scalar/time_pattern.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <span>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/body.h"
#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"
#include "runtime/types/text_reader.h"
#include "runtime/types/time_zone.h"

namespace sqlc::functions {
namespace {

using namespace calendar;
using std::string_view;
using Field = TimePattern::Field;

[[noreturn]] void reject(string_view pattern, string_view problem, std::string advice = "") {
  throw Diagnostic(ErrorKind::kRuntime, {}, "the time pattern {} has {}", shown(pattern), problem)
      .advise(std::move(advice));
}

// How often a letter may repeat.
size_t longest_run(char letter) {
  if (string_view("aF").contains(letter)) return 1;
  if (string_view("dHhKkmsV").contains(letter)) return 2;
  if (string_view("DGz").contains(letter)) return 3;
  if (string_view("MLEQq").contains(letter)) return 4;
  if (string_view("XxZ").contains(letter)) return 5;
  if (letter == 'y') return 6;
  return letter == 'S' ? 9 : 0;
}

bool is_numeric(char letter, size_t count) {
  return string_view("yDdFHhKkmsS").contains(letter) ||
         (string_view("MLQq").contains(letter) && count <= 2);
}

string_view abbreviated(string_view name, const Field& field) {
  return field.count < 4 ? name.substr(0, 3) : name;
}

int64_t number_for(const Field& field, const Civil& date, int64_t micros) {
  const int64_t time = time_of(micros);
  const int64_t hour = time / kMicrosPerHour;
  switch (field.letter) {
    case 'y':
      return field.count == 2 ? std::abs(date.year) % 100 : date.year;
    case 'Q':
    case 'q':
      return (date.month + 2) / 3;
    case 'D':
      return day_of_year(day_of(micros));
    case 'd':
      return date.day;
    case 'F':
      return (date.day - 1) % 7 + 1;
    case 'H':
      return hour;
    case 'k':
      return (hour + 23) % 24 + 1;
    case 'K':
      return hour % 12;
    case 'h':
      return (hour + 11) % 12 + 1;
    case 'm':
      return time / kMicrosPerMinute % 60;
    case 's':
      return time / kMicrosPerSecond % 60;
    case 'S':
      return time % kMicrosPerSecond * 1'000 / static_cast<int64_t>(kPowersOfTen[9 - field.count]);
    default:
      return date.month;
  }
}

char* write_number(char* out, const Field& field, int64_t number) {
  if (field.count == 2 && number >= 0 && number < 100) {
    *out++ = static_cast<char>('0' + number / 10);
    *out++ = static_cast<char>('0' + number % 10);
    return out;
  }
  if (number < 0) *out++ = '-';
  auto digits = static_cast<uint32_t>(std::abs(number));
  int count = field.count;
  while (digits >= kPowersOfTen[count]) ++count;
  if (field.letter == 'y' && field.count >= 4 && count > field.count && number > 0) *out++ = '+';
  for (int i = count; i-- > 0; digits /= 10) out[i] = static_cast<char>('0' + digits % 10);
  return out + count;
}

string_view text_for(const Field& field, const Civil& date, int64_t micros) {
  static constexpr std::array kQuarters = {
      "Q1", "Q2", "Q3", "Q4", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"};
  static constexpr std::array kZeroOffsets = {"+00", "+0000", "+00:00", "+0000", "+00:00"};
  switch (field.letter) {
    case 'G':
      return date.year > 0 ? "AD" : "BC";
    case 'Q':
    case 'q':
      return kQuarters[(field.count - 3) * 4 + (date.month - 1) / 3];
    case 'M':
    case 'L':
      return abbreviated(kMonthNames[date.month - 1], field);
    case 'E':
      return abbreviated(kDayNames[weekday(day_of(micros))], field);
    case 'a':
      return time_of(micros) < 12 * kMicrosPerHour ? "AM" : "PM";
    case 'V':
    case 'z':
      return "UTC";
    case 'X':
      return "Z";
    case 'x':
      return kZeroOffsets[field.count - 1];
    case 'Z':
      return field.count < 4 ? "+0000" : field.count == 4 ? "GMT" : "Z";
    default:
      return field.text;
  }
}

// What has been read of a text so far.
struct Reading {
  TextReader reader;
  int64_t year = 1970;
  int64_t month = 1;
  int64_t day = 1;
  std::optional<int64_t> day_of_year;
  std::optional<int64_t> weekday;
  int64_t hour = 0;
  bool afternoon = false;
  int64_t minute = 0;
  int64_t second = 0;
  int64_t fraction = 0;
  int64_t offset = 0;
  std::optional<TimeZone> zone;

  // `reserved` digits are left for the numbers that follow with nothing between.
  bool read_number(const Field& field, int reserved) {
    if (field.letter == 'S') {
      const bool any = reader.at_digit();
      fraction = reader.fraction(field.count);
      return any;
    }
    const bool fixed = field.count > 1 && field.letter != 'D';
    const auto available = [&] {
      return static_cast<int>(
          std::ranges::find_if_not(reader.rest().substr(0, 32), absl::ascii_isdigit) -
          reader.rest().begin());
    };
    const std::optional<int64_t> value =
        reader.number(field.count, fixed ? field.count : std::min(available() - reserved, 9));
    const auto store = [&](int64_t& target, int64_t least, int64_t greatest,
                           int64_t cycle = INT64_MAX) {
      target = value == cycle ? 0 : value.value_or(0);
      return value >= least && value <= greatest;
    };
    switch (field.letter) {
      case 'y':
        year = value.value_or(0) + (field.count == 2 ? 2000 : 0);
        return value.has_value();
      case 'M':
      case 'L':
        return store(month, 1, 12);
      case 'd':
        return store(day, 1, 31);
      case 'D':
        return store(day_of_year.emplace(), 1, 366);
      case 'H':
        return store(hour, 0, 23);
      case 'k':
        return store(hour, 1, 24, 24);
      case 'K':
        return store(hour, 0, 11);
      case 'h':
        return store(hour, 1, 12, 12);
      case 'm':
        return store(minute, 0, 59);
      case 's':
        return store(second, 0, 59);
      default:
        return false;
    }
  }

  std::optional<int64_t> read_name(std::span<const string_view> names, const Field& field) {
    const auto found = std::ranges::find_if(
        names, [&](string_view name) { return reader.skip(abbreviated(name, field)); });
    return found != names.end() ? std::optional(found - names.begin()) : std::nullopt;
  }

  bool read_text(const Field& field) {
    switch (field.letter) {
      case 0:
        return (field.text.size() == 1 && reader.skip(field.text.front())) ||
               reader.skip(field.text);
      case 'M':
      case 'L':
        month = read_name(kMonthNames, field).value_or(-1) + 1;
        return month > 0;
      case 'E':
        weekday = read_name(kDayNames, field);
        return weekday.has_value();
      case 'a':
        afternoon = reader.skip("PM");
        return afternoon || reader.skip("AM");
      case 'G':
        return reader.skip("AD");
      case 'Q':
      case 'q':
        return false;
      default:
        return read_offset() || ((field.letter == 'z' || field.letter == 'V') && read_zone_name());
    }
  }

  bool read_offset() {
    TextReader attempt = reader;
    const std::optional<int64_t> found = attempt.zone_offset();
    if (found) reader = attempt;
    offset = found.value_or(0);
    return found.has_value();
  }

  bool read_zone_name() {
    static constexpr auto kSummerTimes = std::to_array<std::pair<string_view, int>>(
        {{"EDT", -4}, {"CDT", -5}, {"MDT", -6}, {"PDT", -7}, {"CEST", 2}, {"BST", 1}});
    for (const auto& [letters, hours] : kSummerTimes) {
      offset = hours * kMicrosPerHour;
      if (reader.skip(letters)) return true;
    }
    offset = 0;
    const string_view name = reader.rest().substr(0, reader.rest().find_first_of(" ,])"));
    zone = TimeZone::find(name);
    return zone && reader.skip(name);
  }

  std::optional<Int128> micros() const {
    const Civil date{year, static_cast<int>(month), static_cast<int>(day)};
    const int64_t days = day_of_year ? to_days({year, 1, 1}) + *day_of_year - 1 : to_days(date);
    if (!reader.at_end() || !is_valid(date) || to_civil(days).year != year) return std::nullopt;
    if (weekday && *weekday != calendar::weekday(days)) return std::nullopt;
    const int64_t hours = afternoon ? hour % 12 + 12 : hour;
    const Int128 local = Int128{days} * kMicrosPerDay + hours * kMicrosPerHour +
                         minute * kMicrosPerMinute + second * kMicrosPerSecond + fraction;
    return local - (zone ? zone->offset_at_local(static_cast<int64_t>(local)) : offset);
  }
};

// Reads fields into `reading`. False if the text does not match.
bool read_fields(std::span<const Field> fields, Reading& reading) {
  while (!fields.empty()) {
    const Field& field = fields.front();
    fields = fields.subspan(1);
    if (field.letter == '[') {
      const size_t length = std::ranges::find(fields, ']', &Field::letter) - fields.begin();
      if (Reading attempt = reading; read_fields(fields.first(length), attempt)) reading = attempt;
      fields = fields.subspan(std::min(length + 1, fields.size()));
    } else if (field.numeric) {
      int reserved = 0;
      for (size_t i = 0; i < fields.size() && fields[i].numeric; ++i) reserved += fields[i].count;
      if (!reading.read_number(field, reserved)) return false;
    } else if (!reading.read_text(field)) {
      return false;
    }
  }
  return true;
}

std::string to_java_letters(string_view pattern) {
  static constexpr std::array<std::pair<string_view, string_view>, 26> kCodes = {
      {{"Y", "yyyy"},    {"y", "yy"},   {"m", "MM"}, {"-m", "M"},  {"b", "MMM"},
       {"B", "MMMM"},    {"d", "dd"},   {"-d", "d"}, {"j", "DDD"}, {"-j", "D"},
       {"a", "EEE"},     {"A", "EEEE"}, {"H", "HH"}, {"-H", "H"},  {"I", "hh"},
       {"-I", "h"},      {"p", "a"},    {"M", "mm"}, {"S", "ss"},  {"g", "SSS"},
       {"f", "SSSSSS"},  {"z", "x"},    {"Z", "z"},  {"%", "%"},   {"F", "yyyy-MM-dd"},
       {"T", "HH:mm:ss"}}};
  std::string letters;
  for (string_view rest = pattern; !rest.empty();) {
    const string_view text = rest.substr(0, rest.find('%'));
    const bool quoted = text.find_first_not_of('\'') != string_view::npos;
    if (quoted) letters += '\'';
    for (const char c : text) letters.append(c == '\'' ? 2 : 1, c);
    if (quoted) letters += '\'';
    if (text.size() == rest.size()) break;
    rest.remove_prefix(text.size() + 1);
    const auto* code =
        std::ranges::find_if(kCodes, [&](const auto& c) { return rest.starts_with(c.first); });
    if (code == kCodes.end()) reject(pattern, "a % code that is not known");
    // Empty brackets keep two runs of one letter apart.
    if (letters.ends_with(code->second.front())) letters += "[]";
    letters += code->second;
    rest.remove_prefix(code->first.size());
  }
  return letters;
}

}  // namespace

TimePattern::TimePattern(string_view pattern) {
  constexpr size_t kLongestPattern = 1'000;
  if (pattern.size() > kLongestPattern) {
    throw Diagnostic(ErrorKind::kLimit, {}, "a time pattern has at most {} bytes", kLongestPattern);
  }
  bool quoted = false;
  bool optional = false;
  for (string_view rest = pattern; !rest.empty();) {
    const char c = rest.front();
    size_t length = 1;
    if (c == '\'' && !rest.starts_with("''")) {
      quoted = !quoted;
    } else if (!quoted && absl::ascii_isalpha(c)) {
      length = std::min(rest.find_first_not_of(c), rest.size());
      if (length > longest_run(c)) {
        reject(pattern, fmt::format("'{}', which is not a field", rest.substr(0, length)),
               "write it like 'yyyy-MM-dd HH:mm:ss', with other letters in quotes");
      }
      fields_.push_back({c, static_cast<int>(length), is_numeric(c, length)});
    } else if (!quoted && (c == '[' || c == ']')) {
      if (std::exchange(optional, c == '[') == (c == '['))
        reject(pattern, "nested or unmatched brackets");
      fields_.push_back({c});
    } else {
      if (fields_.empty() || fields_.back().letter != 0) fields_.emplace_back();
      fields_.back().text += c;
      length = c == '\'' ? 2 : 1;
    }
    rest.remove_prefix(length);
  }
  if (quoted) reject(pattern, "a quote that is not closed");
  constexpr size_t kLongestField = string_view("1st quarter").size();
  for (const Field& field : fields_)
    most_bytes_ += field.letter == 0 ? field.text.size() : kLongestField;
}

bool TimePattern::shows_time_of_day() const {
  return std::ranges::any_of(
      fields_, [](const Field& field) { return string_view("aHhKkmsS").contains(field.letter); });
}

char* TimePattern::format(char* out, int64_t micros) const {
  const Civil date = to_civil(day_of(micros));
  for (const Field& field : fields_) {
    if (field.text.size() == 1) {
      *out++ = field.text.front();
    } else if (field.numeric) {
      out = write_number(out, field, number_for(field, date, micros));
    } else {
      out = std::ranges::copy(text_for(field, date, micros), out).out;
    }
  }
  return out;
}

std::optional<Int128> TimePattern::parse(string_view text) const {
  Reading reading{TextReader(text)};
  return read_fields(fields_, reading) ? reading.micros() : std::nullopt;
}

PercentTimePattern::PercentTimePattern(string_view pattern)
    : TimePattern(to_java_letters(pattern)) {}

}  // namespace sqlc::functions
