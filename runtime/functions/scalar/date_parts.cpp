#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/terms.h"
#include "runtime/functions/registry.h"
#include "runtime/types/calendar.h"

namespace sqlc::functions {
namespace {

using namespace calendar;
using enum TypeId;
using std::string_view;

int32_t year(Date date) { return static_cast<int32_t>(to_civil(date.days).year); }
int32_t month(Date date) { return to_civil(date.days).month; }
int32_t quarter(Date date) { return (month(date) + 2) / 3; }
int32_t day(Date date) { return to_civil(date.days).day; }
int32_t dayofyear(Date date) { return day_of_year(date.days); }
int32_t days_since_monday(Date date) { return weekday(date.days); }
int32_t dayofweek(Date date) { return (weekday(date.days) + 1) % 7 + 1; }
int32_t iso_dayofweek(Date date) { return weekday(date.days) + 1; }

// An ISO week belongs to the year of its Thursday.
int64_t thursday(Date date) { return int64_t{date.days} - weekday(date.days) + 3; }
int32_t weekofyear(Date date) { return (day_of_year(thursday(date)) + 6) / 7; }
int32_t yearofweek(Date date) { return static_cast<int32_t>(to_civil(thursday(date)).year); }

string_view dayname(Date date) { return kDayNames[weekday(date.days)].substr(0, 3); }
string_view monthname(Date date) { return kMonthNames[month(date) - 1].substr(0, 3); }

template <int64_t Unit, int64_t Cycle>
Of<int32_t> time_part(Of<Timestamp> time) {
  return floor_div(floor_mod(time, Unit * Cycle), Unit);
}
Of<int64_t> micros_of_minute(Of<Timestamp> time) { return floor_mod(time, kMicrosPerMinute); }

// A field of an interval, which has the interval's sign.
int64_t interval_part(int64_t interval, int64_t unit, int64_t cycle) {
  return interval / unit % cycle;
}

ExprPtr extract_from_interval(const Invocation& in, string_view field) {
  using enum TimeField;
  struct Part {
    TimeField field;
    int64_t cycle;
    Type result;
  };
  static constexpr std::array kParts = {
      Part{kYear, INT64_MAX, kInt}, Part{kMonth, 12, kTinyInt},
      Part{kDay, INT64_MAX, kInt},  Part{kHour, 24, kTinyInt},
      Part{kMinute, 60, kTinyInt},  Part{kSecond, kMicrosPerMinute, Type::decimal(8, 6)}};
  static constexpr ScalarFunction kPart = scalar_function<interval_part>("interval_part");
  const auto* part =
      std::ranges::find(kParts, field, [](Part each) { return name_of(each.field); });
  if (part == kParts.end() || part->field < in.type(1).first_field() ||
      part->field > in.type(1).last_field()) {
    throw Diagnostic(ErrorKind::kBind, in.span, "an {} has no field {}", in.type(1), field);
  }
  const int64_t unit = part->field == kSecond ? 1 : length_of(part->field);
  return in.call(kPart, part->result,
                 {in.args[1], in.literal(Value::integer(kBigInt, unit)),
                  in.literal(Value::integer(kBigInt, part->cycle))});
}

// The function that extracts a field.
string_view field_function(const std::string& field, Span span) {
  static constexpr std::array<std::pair<string_view, string_view>, 12> kSpellings = {{
      {"year", " year years y yr yrs "},
      {"yearofweek", " yearofweek "},
      {"quarter", " quarter qtr "},
      {"month", " month months mon mons "},
      {"weekofyear", " week weeks w "},
      {"day", " day days d "},
      {"dayofweek", " dayofweek dow "},
      {"dayofweek_iso", " dayofweek_iso dow_iso "},
      {"dayofyear", " doy "},
      {"hour", " hour hours h hr hrs "},
      {"minute", " minute minutes m min mins "},
      {"second", " second seconds s sec secs "},
  }};
  for (const auto& [function, spellings] : kSpellings) {
    if (!field.contains(' ') && spellings.contains(" " + field + " ")) return function;
  }
  throw Diagnostic(ErrorKind::kBind, span, "{} is not a field of a date or time", shown(field))
      .advise(field == "epoch" ? "unix_timestamp gives the seconds since 1970" : "");
}

ExprPtr bind_date_part(const Invocation& in) {
  static constexpr ScalarFunction kSeconds =
      scalar_function<micros_of_minute>("second_with_fraction");
  const Value field = in.constant(0, kString);
  if (field.is_null()) return in.literal(Value::null(kDouble));
  const string_view function = field_function(absl::AsciiStrToLower(field.as_text()), in.span);
  if (in.type(1).is_interval()) return extract_from_interval(in, function);
  if (function == "second") return in.call(kSeconds, Type::decimal(8, 6), {in.arg(1, kTimestamp)});
  return in.call(function,
                 {in.arg(1, function == "hour" || function == "minute" ? kTimestamp : kDate)});
}

Options within(int min, int max) { return {.range = Range{min, max}}; }

}  // namespace

void add_date_part_functions(Registry& functions) {
  functions.section("Parts of dates and times");
  functions.add<year>({"year"}, "date", "The year.", {.rises = true});
  functions.add<quarter>({"quarter"}, "date", "The quarter, from 1 to 4.", within(1, 4));
  functions.add<month>({"month"}, "date", "The month, from 1 to 12.", within(1, 12));
  functions.add<day>({"day", "dayofmonth"}, "date", "The day of the month.", within(1, 31));
  functions.add<dayofyear>({"dayofyear"}, "date", "The day of the year, from 1.", within(1, 366));
  functions.add<dayofweek>({"dayofweek"}, "date", "1 for Sunday to 7 for Saturday.", within(1, 7));
  functions.add<iso_dayofweek>({"dayofweek_iso"}, "date", "1 for Monday to 7 for Sunday.",
                               within(1, 7));
  functions.add<days_since_monday>({"weekday"}, "date", "0 for Monday to 6 for Sunday.",
                                   within(0, 6));
  functions.add<weekofyear>({"weekofyear"}, "date", "The ISO week.", within(1, 53));
  functions.add<yearofweek>({"yearofweek"}, "date", "The year that the ISO week belongs to.");
  functions.add<dayname>({"dayname"}, "date", "`Mon` to `Sun`.");
  functions.add<monthname>({"monthname"}, "date", "`Jan` to `Dec`.");
  functions.add<time_part<kMicrosPerHour, 24>>({"hour"}, "timestamp", "The hour, from 0 to 23.");
  functions.add<time_part<kMicrosPerMinute, 60>>({"minute"}, "timestamp", "The minute.");
  functions.add<time_part<kMicrosPerSecond, 60>>({"second"}, "timestamp", "The whole second.");
  functions.add(
      {"date_part", "datepart", "extract"}, "field, source",
      "`EXTRACT(field FROM source)`, of a date, timestamp or interval. SECOND keeps its fraction.",
      bind_date_part);
}

}  // namespace sqlc::functions
