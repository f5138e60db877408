#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/parameters.h"
#include "runtime/functions/registry.h"
#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"

namespace sqlc::functions {
namespace {

using namespace calendar;
using enum TypeId;
using std::string_view;

Checked<Date> checked_date(Call& call, int64_t days) {
  if (!std::in_range<int32_t>(days)) return fail(call, "overflow: the date is out of range");
  return Date{static_cast<int32_t>(days)};
}

Checked<Timestamp> checked_timestamp(Call& call, Int128 micros) {
  if (!fits(kBigInt, micros)) return fail(call, "overflow: the timestamp is out of range");
  return Timestamp{static_cast<int64_t>(micros)};
}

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
int32_t time_part(Timestamp time) {
  return static_cast<int32_t>(static_cast<uint64_t>(time_of(time.micros)) / Unit % Cycle);
}
int64_t micros_of_minute(Timestamp time) { return floor_mod(time.micros, kMicrosPerMinute); }

// As in Spark, these wrap around rather than fail, millions of years from now.
Date date_add(Date date, int32_t days) { return {static_cast<int32_t>(int64_t{date.days} + days)}; }
Date date_sub(Date date, int32_t days) { return {static_cast<int32_t>(int64_t{date.days} - days)}; }
int32_t datediff(Date end, Date start) { return date_sub(end, start.days).days; }

Checked<Date> add_months_to_date(Call& call, Date date, int32_t months) {
  return checked_date(call, add_months(date.days, months));
}

Checked<Date> last_day(Call& call, Date date) {
  const Civil civil = to_civil(date.days);
  return checked_date(call,
                      to_days({civil.year, civil.month, days_in_month(civil.year, civil.month)}));
}

Checked<Date> next_day(Call& call, Date date, string_view name) {
  const auto* found = std::ranges::find_if(kDayNames, [&](string_view full) {
    return (name.size() == 2 || name.size() == 3 || name.size() == full.size()) &&
           absl::StartsWithIgnoreCase(full, name);
  });
  if (found == kDayNames.end()) return fail(call, "{} is not a day of the week", shown(name));
  return checked_date(
      call, floor_mod(found - kDayNames.begin() - weekday(date.days) - 1, 7) + 1 + date.days);
}

Checked<Date> make_date(Call& call, int32_t year, int32_t month, int32_t day) {
  if (!is_valid({year, month, day}))
    return fail(call, "{}-{:02}-{:02} is not a date", year, month, day);
  return checked_date(call, to_days({year, month, day}));
}

Checked<Timestamp> make_timestamp(Call& call, int32_t year, int32_t month, int32_t day,
                                  int32_t hour, int32_t minute, double second) {
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60)) {
    return fail(call, "{:02}:{:02}:{:02} is not a time of day", hour, minute, second);
  }
  return make_date(call, year, month, day).and_then([&](Date date) {
    return checked_timestamp(call, Int128{date.days} * kMicrosPerDay + hour * kMicrosPerHour +
                                       minute * kMicrosPerMinute +
                                       std::llround(second * kMicrosPerSecond));
  });
}

double months_between(Timestamp end, Timestamp start, bool round) {
  const Civil a = to_civil(day_of(end.micros));
  const Civil b = to_civil(day_of(start.micros));
  const auto months = static_cast<double>((a.year - b.year) * 12 + a.month - b.month);
  const auto ends_month = [](Civil date) {
    return date.day == days_in_month(date.year, date.month);
  };
  if (a.day == b.day || (ends_month(a) && ends_month(b))) return months;
  constexpr int64_t kSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;
  const int64_t seconds = (a.day - b.day) * kSecondsPerDay +
                          time_of(end.micros) / kMicrosPerSecond -
                          time_of(start.micros) / kMicrosPerSecond;
  const double result = months + static_cast<double>(seconds) / (31 * kSecondsPerDay);
  return round ? std::floor(result * 1e8 + 0.5) / 1e8 : result;
}

// A length of time: a number of months, or else of microseconds.
struct Unit {
  int64_t months = 0;
  int64_t micros = 0;

  bool operator==(const Unit&) const = default;
};
constexpr auto kUnits = std::to_array<std::pair<string_view, Unit>>({
    {"year", {.months = 12}},
    {"yyyy", {.months = 12}},
    {"yy", {.months = 12}},
    {"quarter", {.months = 3}},
    {"month", {.months = 1}},
    {"mon", {.months = 1}},
    {"mm", {.months = 1}},
    {"week", {.micros = 7 * kMicrosPerDay}},
    {"day", {.micros = kMicrosPerDay}},
    {"dd", {.micros = kMicrosPerDay}},
    {"hour", {.micros = kMicrosPerHour}},
    {"minute", {.micros = kMicrosPerMinute}},
    {"second", {.micros = kMicrosPerSecond}},
    {"millisecond", {.micros = 1'000}},
    {"microsecond", {.micros = 1}},
});

struct NamedUnit {
  explicit NamedUnit(string_view name) {
    for (const auto& [known, length] : kUnits) {
      if (absl::EqualsIgnoreCase(known, name)) unit = length;
    }
  }
  std::optional<Unit> unit;
};

// A function of a unit is a template with an instance for each, in which it divides by a constant.
// This one is for a name that only the row tells.
constexpr Unit kUnitOfRow;

template <Unit Bound>
std::optional<Unit> unit_named(Call& call, string_view name) {
  return Bound != kUnitOfRow ? Bound : compiled<NamedUnit>(call, name).unit;
}

// Calls the instance of `bind` for this unit.
template <size_t Index = 0>
ExprPtr with_unit(const std::optional<Unit>& unit, const auto& bind) {
  if constexpr (Index == kUnits.size()) {
    return bind.template operator()<kUnitOfRow>();
  } else {
    constexpr Unit kUnit = kUnits[Index].second;
    return unit == kUnit ? bind.template operator()<kUnit>() : with_unit<Index + 1>(unit, bind);
  }
}

std::optional<Unit> constant_unit(const Invocation& in) {
  const ExprPtr name = folded(in.arg(0, kString));
  return name->is_literal() ? NamedUnit(name->value().as_text()).unit : std::nullopt;
}

std::unexpected<Failed> reject_unit(Call& call, string_view name) {
  return fail(call, "{} is not a unit of time", shown(name));
}

// For a unit of a week or more.
int64_t first_day(const Unit& unit, int64_t days) {
  if (unit.months == 0) return days - weekday(days);
  const Civil date = to_civil(days);
  return to_days({date.year, date.month - (date.month - 1) % static_cast<int>(unit.months), 1});
}

constexpr bool exceeds_day(const Unit& unit) {
  return unit.months > 0 || unit.micros > kMicrosPerDay;
}

// Both give NULL, too, where the start of the unit is before the least value of the type.
std::optional<Date> trunc(Call& call, Date date, string_view name) {
  const std::optional<Unit> unit = unit_named<kUnitOfRow>(call, name);
  if (!unit || !exceeds_day(*unit)) return std::nullopt;
  const int64_t days = first_day(*unit, date.days);
  return std::in_range<int32_t>(days) ? std::optional(Date{static_cast<int32_t>(days)})
                                      : std::nullopt;
}

std::optional<Timestamp> if_timestamp(Int128 micros) {
  return fits(kBigInt, micros) ? std::optional(Timestamp{static_cast<int64_t>(micros)})
                               : std::nullopt;
}

template <Unit Bound>
std::optional<Timestamp> date_trunc_of_day(Call& call, string_view name, Date day) {
  return unit_named<Bound>(call, name).and_then([&](Unit unit) {
    return if_timestamp(Int128{first_day(unit, day.days)} * kMicrosPerDay);
  });
}

template <Unit Bound>
std::optional<Timestamp> date_trunc(Call& call, string_view name, Timestamp time) {
  return unit_named<Bound>(call, name).and_then([&](Unit unit) {
    if (!exceeds_day(unit))
      return if_timestamp(Int128{time.micros} - floor_mod(time.micros, unit.micros));
    return date_trunc_of_day<Bound>(call, name, {static_cast<int32_t>(day_of(time.micros))});
  });
}

// A long unit needs only the day, and days are so few that they can be looked up.
ExprPtr bind_date_trunc(const Invocation& in) {
  return with_unit(constant_unit(in), [&]<Unit Bound> {
    if constexpr (exceeds_day(Bound)) {
      static constexpr Overload kOfDay = Overload::of<date_trunc_of_day<Bound>>("date_trunc");
      return in.call(kOfDay, {in.args[0], typing::coerce(in.arg(1, kTimestamp), kDate)});
    } else {
      static constexpr Overload kOfTime = Overload::of<date_trunc<Bound>>("date_trunc");
      return in.call(kOfTime, in.args);
    }
  });
}

Checked<Timestamp> add_month_interval(Call& call, Timestamp time, int64_t months) {
  return checked_timestamp(
      call, Int128{add_months(day_of(time.micros), months)} * kMicrosPerDay + time_of(time.micros));
}

Checked<Timestamp> add_day_interval(Call& call, Timestamp time, DayInterval interval) {
  return checked_timestamp(call, Int128{time.micros} + interval.micros);
}

template <Unit Bound>
Checked<Timestamp> timestampadd(Call& call, string_view name, int64_t count, Timestamp time) {
  const std::optional<Unit> unit = unit_named<Bound>(call, name);
  if (!unit) return reject_unit(call, name);
  if (unit->months == 0) return checked_timestamp(call, time.micros + Int128{count} * unit->micros);
  // A count beyond these bounds overflows just as they do.
  return add_month_interval(call, time,
                            std::clamp<int64_t>(count, INT32_MIN, INT32_MAX) * unit->months);
}

ExprPtr bind_timestampadd(const Invocation& in) {
  return with_unit(constant_unit(in), [&]<Unit Bound> {
    static constexpr Overload kAdd = Overload::of<timestampadd<Bound>>("timestampadd");
    return in.call(kAdd, in.args);
  });
}

int64_t whole_months(Timestamp start, Timestamp end) {
  const auto split = [](Timestamp time) {
    const Civil date = to_civil(day_of(time.micros));
    return std::pair(date.year * 12 + date.month, date.day * kMicrosPerDay + time_of(time.micros));
  };
  const auto [first_month, first_rest] = split(start);
  const auto [last_month, last_rest] = split(end);
  const int64_t months = last_month - first_month;
  if (months > 0 && last_rest < first_rest) return months - 1;
  return months < 0 && last_rest > first_rest ? months + 1 : months;
}

template <Unit Bound>
Checked<int64_t> timestampdiff(Call& call, string_view name, Timestamp start, Timestamp end) {
  const std::optional<Unit> unit = unit_named<Bound>(call, name);
  if (!unit) return reject_unit(call, name);
  if (unit->months > 0) return whole_months(start, end) / unit->months;
  const Int128 micros = Int128{end.micros} - start.micros;
  if (fits(kBigInt, micros)) return static_cast<int64_t>(micros) / unit->micros;
  const Int128 count = micros / unit->micros;
  if (!fits(kBigInt, count)) return fail(call, "overflow: the difference does not fit in bigint");
  return static_cast<int64_t>(count);
}

ExprPtr bind_timestampdiff(const Invocation& in) {
  return with_unit(constant_unit(in), [&]<Unit Bound> {
    static constexpr Overload kDiff = Overload::of<timestampdiff<Bound>>("timestampdiff");
    return in.call(kDiff, in.args);
  });
}

ExprPtr bind_datediff(const Invocation& in) {
  static constexpr Overload kDays = Overload::of<datediff>("datediff");
  if (in.args.size() == 2) return in.call(kDays, in.args);
  // DuckDB quotes the unit and counts the boundaries crossed, which is another meaning.
  if (in.args[0]->span.text().starts_with('\'')) {
    throw Diagnostic(ErrorKind::kUnsupported, in.span, "{} with a quoted unit is not supported",
                     in.name)
        .advise(
            "write datediff(end, start) for days, or timestampdiff(UNIT, start, end) for whole "
            "units");
  }
  return in.call("timestampdiff", in.args);
}

template <auto Function>
ExprPtr shift_by_days(const Invocation& in) {
  static constexpr ScalarFunction kShift =
      scalar_function<Function>(Function == date_add ? "date_add" : "date_sub");
  return in.call(kShift, kDate, {in.arg(0, kDate), typing::coerce(in.integer(1), kInt)});
}

ExprPtr bind_date_add(const Invocation& in) {
  return in.args.size() == 3 ? in.call("timestampadd", in.args) : shift_by_days<date_add>(in);
}

template <int64_t Unit>
int64_t since_epoch(Timestamp time) {
  return floor_div(time.micros, Unit);
}
template <int64_t Unit>
Checked<Timestamp> from_epoch(Call& call, int64_t count) {
  return checked_timestamp(call, Int128{count} * Unit);
}
int32_t unix_date(Date date) { return date.days; }
Date date_from_unix_date(int32_t days) { return {days}; }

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

Checked<Int128> checked_interval(Call& call, std::optional<Int128> value) {
  if (value && fits(call.site->result_type, *value)) return *value;
  return fail(call, "overflow: the interval is out of range");
}

Checked<Int128> subtract_timestamps(Call& call, Timestamp end, Timestamp start) {
  return checked_interval(call, Int128{end.micros} - start.micros);
}

Checked<Int128> subtract_dates(Call& call, Date end, Date start) {
  return checked_interval(call, (Int128{end.days} - start.days) * kMicrosPerDay);
}

template <bool Divide>
Checked<Int128> scale_interval(Call& call, const Scalar& interval, const Scalar& factor) {
  const Type type = call.site->arg_types[1];
  if (Divide && (type.is_real() ? factor.real == 0 : factor.integer == 0)) {
    return fail(call, "division by zero: {} / 0", Shown{call.site->result_type, interval});
  }
  if (type.is_real()) {
    const auto length = static_cast<double>(interval.integer);
    const double result = std::round(Divide ? length / factor.real : length * factor.real);
    return checked_interval(call, std::abs(result) < 0x1p64
                                      ? std::optional(static_cast<Int128>(result))
                                      : std::nullopt);
  }
  const Decimal length{interval.integer, 0};
  const Decimal exact{factor.integer, type.scale()};
  return checked_interval(call, Divide ? divide(length, exact, 0) : multiply(length, exact, 0));
}

Checked<Int128> make_ym_interval(Call& call, int32_t years, int32_t months) {
  return checked_interval(call, Int128{years} * 12 + months);
}

Checked<Int128> make_dt_interval(Call& call, int32_t days, int32_t hours, int32_t minutes,
                                 const Scalar& seconds) {
  return checked_interval(call, Int128{days} * kMicrosPerDay + Int128{hours} * kMicrosPerHour +
                                    Int128{minutes} * kMicrosPerMinute + seconds.integer);
}

// Parts that are left out are 0.
template <auto Function, TypeId Result>
ExprPtr bind_make_interval(const Invocation& in) {
  static constexpr ScalarFunction kMake =
      scalar_function<Function>(Result == kMonthInterval ? "make_ym_interval" : "make_dt_interval");
  std::vector<ExprPtr> parts;
  for (size_t i = 0; i < (Result == kMonthInterval ? 2 : 4); ++i) {
    const Type type = i == 3 ? Type::decimal(18, 6) : kInt;
    parts.push_back(i < in.args.size() ? in.arg(i, type) : in.literal(Value::integer(type, 0)));
  }
  return in.call(kMake, Result, std::move(parts));
}

constexpr Type kWholeDays = Type::interval(TimeField::kDay, TimeField::kDay);

// `in` has a date, timestamp or string, and then what to add to it.
ExprPtr shift(const Invocation& in, bool backwards) {
  static constexpr ScalarFunction kAddMonths = scalar_function<add_months_to_date>("add_months");
  static constexpr ScalarFunction kAddMonthInterval =
      scalar_function<add_month_interval>("add_interval");
  static constexpr ScalarFunction kAddDayInterval =
      scalar_function<add_day_interval>("add_interval");
  const string_view by_days = backwards ? "date_sub" : "date_add";
  const bool date = in.type(0) == kDate;
  if (date && (in.type(1).is_integer() || in.type(1) == kNull)) return in.call(by_days, in.args);
  if (in.type(1) == kNull) {
    in.arg(1, kDayInterval);  // Tells a parameter its type.
    return in.literal(Value::null(in.type(0)));
  }
  if (!in.type(1).is_interval()) return nullptr;

  if (date && in.type(1) == kWholeDays)
    return in.call(by_days, {in.args[0], folded(typing::cast(in.args[1], kInt, in.span))});
  const ExprPtr interval = backwards ? in.operation(ExprKind::kNegate, {in.args[1]}) : in.args[1];
  if (date && interval->type == kMonthInterval)
    return in.call(kAddMonths, kDate, {in.args[0], interval});
  const ExprPtr result =
      in.call(interval->type == kMonthInterval ? kAddMonthInterval : kAddDayInterval, kTimestamp,
              {in.arg(0, kTimestamp), interval});
  return in.type(0) == kString ? typing::coerce(result, kString) : result;
}

ExprPtr difference(const Invocation& in) {
  static constexpr ScalarFunction kSubtractDates =
      scalar_function<subtract_dates>("subtract_dates");
  static constexpr ScalarFunction kSubtractTimestamps =
      scalar_function<subtract_timestamps>("subtract_timestamps");
  const Type type = in.type(0) == kTimestamp || in.type(1) == kTimestamp ? kTimestamp : kDate;
  return in.call(type == kDate ? kSubtractDates : kSubtractTimestamps,
                 type == kDate ? kWholeDays : kDayInterval, {in.arg(0, type), in.arg(1, type)});
}

ExprPtr scale(const Invocation& in, bool divides) {
  static constexpr ScalarFunction kMultiply = scalar_function<scale_interval<false>>("*");
  static constexpr ScalarFunction kDivide = scalar_function<scale_interval<true>>("/");
  return in.call(divides ? kDivide : kMultiply, in.type(0).id(), {in.args[0], in.number(1)});
}

Options within(int min, int max) { return {.range = Range{min, max}}; }

thread_local std::optional<int64_t> statement_time;

}  // namespace

void add_date_functions(Registry& functions) {
  functions.section("Parts of dates and times");
  functions.add<year>({"year"}, "date", "The year.");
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
  functions.add<time_part<kMicrosPerHour, 24>>({"hour"}, "timestamp", "The hour, from 0 to 23.",
                                               within(0, 23));
  functions.add<time_part<kMicrosPerMinute, 60>>({"minute"}, "timestamp", "The minute.",
                                                 within(0, 59));
  functions.add<time_part<kMicrosPerSecond, 60>>({"second"}, "timestamp", "The whole second.",
                                                 within(0, 59));
  functions.add(
      {"date_part", "datepart", "extract"}, "field, source",
      "`EXTRACT(field FROM source)`, of a date, timestamp or interval. SECOND keeps its fraction.",
      bind_date_part);
  functions.add<trunc>({"trunc"}, "date, unit",
                       "The first day of the year, quarter, month or week. NULL for another unit.");
  functions.add({"date_trunc"}, "unit, timestamp",
                "The start of the unit, from year to microsecond. NULL for another unit.",
                bind_date_trunc);

  functions.section("Date and time arithmetic");
  functions.add({"current_timestamp", "now", "localtimestamp"}, "", "When the statement began.",
                [](const Invocation& in) {
                  if (ExprPtr deferred = typing::DeferredClock::now(in.span)) return deferred;
                  return in.literal(Value::integer(kTimestamp, typing::StatementClock::now()));
                });
  functions.add({"current_date", "curdate"}, "", "The day on which the statement began.",
                [](const Invocation& in) { return typing::coerce(in.call("now", {}), kDate); });
  functions.add({"date_add", "dateadd"}, "date, days[, timestamp]",
                "Adds days. With three arguments it is `timestampadd`.", bind_date_add);
  functions.add({"date_sub"}, "date, days", "Subtracts days.", shift_by_days<date_sub>);
  functions.add({"datediff", "date_diff"}, "end, start[, timestamp]",
                "The days from `start` to `end`. With three arguments it is `timestampdiff`.",
                bind_datediff);
  functions.add<add_months_to_date>({"add_months"}, "date, months",
                                    "Adds months, keeping within the month reached.");
  functions.add<months_between>(
      {"months_between"}, "end, start[, round]",
      "The months between, with a fraction in months of 31 days, by default to 8 places.",
      {.defaults = {Value::boolean(true)}});
  functions.add<last_day>({"last_day"}, "date", "The last day of the month.");
  functions.add<next_day>({"next_day"}, "date, weekday",
                          "The first later date on a weekday such as `'Mon'`.");
  functions.add({"timestampadd"}, "unit, count, timestamp", "Adds units, from YEAR to MICROSECOND.",
                bind_timestampadd);
  functions.add({"timestampdiff", "timediff"}, "unit, start, end",
                "The whole units from `start` to `end`.", bind_timestampdiff);
  functions.add<make_date>({"make_date"}, "year, month, day", "The date with these parts.");
  functions.add<make_timestamp>({"make_timestamp"}, "year, month, day, hour, minute, second",
                                "The timestamp with these parts.");
  functions.add({"make_dt_interval"}, "[days, hours, minutes, seconds]",
                "The interval with these parts, which are 0 unless given.",
                bind_make_interval<make_dt_interval, kDayInterval>);
  functions.add({"make_ym_interval"}, "[years, months]", "The same, in months.",
                bind_make_interval<make_ym_interval, kMonthInterval>);
  functions.add<unix_date>({"unix_date"}, "date", "The days since 1970.");
  functions.add<since_epoch<kMicrosPerSecond>>({"unix_seconds"}, "timestamp",
                                               "The seconds since 1970.");
  functions.add<since_epoch<1'000>>({"unix_millis"}, "timestamp", "The milliseconds since 1970.");
  functions.add<since_epoch<1>>({"unix_micros"}, "timestamp", "The microseconds since 1970.");
  functions.add<date_from_unix_date>({"date_from_unix_date"}, "days",
                                     "The inverse of `unix_date`.");
  functions.add(
      {"timestamp_seconds"}, "seconds", "The inverse of `unix_seconds`.",
      [](const Invocation& in) { return typing::cast(in.number(0), kTimestamp, in.span); });
  functions.add<from_epoch<1'000>>({"timestamp_millis"}, "millis", "The inverse of `unix_millis`.");
  functions.add<from_epoch<1>>({"timestamp_micros"}, "micros", "The inverse of `unix_micros`.");
}

}  // namespace sqlc::functions

namespace sqlc::typing {

namespace {
thread_local uint64_t clock_readings = 0;
}

StatementClock::StatementClock() : outermost_(!functions::statement_time) {
  if (outermost_) functions::statement_time = now();
}

StatementClock::~StatementClock() {
  if (outermost_) functions::statement_time.reset();
}

uint64_t StatementClock::readings() { return clock_readings; }

int64_t StatementClock::now() {
  ++clock_readings;
  const auto present = std::chrono::system_clock::now().time_since_epoch();
  return functions::statement_time.value_or(present / std::chrono::microseconds(1));
}

ExprPtr datetime_arithmetic(ExprKind kind, const ExprPtr& left, const ExprPtr& right, Span span) {
  using enum ExprKind;
  const auto is_point = [](Type type) { return is_datetime(type) || type == TypeId::kString; };
  const auto is_temporal = [](Type type) { return is_datetime(type) || type.is_interval(); };
  if (!is_temporal(left->type) && !is_temporal(right->type)) return nullptr;

  functions::Invocation in{operator_symbol(kind), {left, right}, span};
  if ((kind == kAdd && is_point(right->type)) || (kind == kMultiply && right->type.is_interval())) {
    std::swap(in.args[0], in.args[1]);
  }
  if (kind == kMultiply || kind == kDivide) {
    return in.type(0).is_interval() ? functions::scale(in, kind == kDivide) : nullptr;
  }
  if (kind != kAdd && kind != kSubtract) return nullptr;
  // A parameter that an interval moves is a point in time, though a bare NULL is an interval.
  const auto is_open = [](const ExprPtr& x) {
    return x->is_parameter() && x->type == TypeId::kNull;
  };
  if (kind == kAdd && in.type(0).is_interval() && is_open(in.args[1]))
    std::swap(in.args[0], in.args[1]);
  if (is_open(in.args[0]) && in.type(1).is_interval()) {
    const Type wanted = in.args[0]->parameter().wanted;
    in.args[0] = coerce(in.args[0], wanted == TypeId::kDate ? wanted : TypeId::kTimestamp);
  }
  if (kind == kSubtract && is_point(in.type(1)) &&
      (is_point(in.type(0)) || in.type(0) == TypeId::kNull)) {
    return functions::difference(in);
  }
  if (is_point(in.type(0))) return functions::shift(in, kind == kSubtract);
  const std::optional<Type> type = wider_type(left->type, right->type);
  if (!type || !type->is_interval()) return nullptr;
  return make_expr(kind, *type, {coerce(left, *type), coerce(right, *type)}, span);
}

}  // namespace sqlc::typing
