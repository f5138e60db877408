#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/terms.h"
#include "runtime/functions/clock.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/checked_time.h"

namespace sqlc::functions {
namespace {

using namespace calendar;
using enum TypeId;
using std::string_view;

// As in Spark, these wrap around rather than fail, millions of years from now.
Of<Date> date_add(Of<Date> date, Of<int32_t> days) { return wrapped_to<int32_t>(date + days); }
Of<Date> date_sub(Of<Date> date, Of<int32_t> days) { return wrapped_to<int32_t>(date - days); }
Of<int32_t> datediff(Of<Date> end, Of<Date> start) { return wrapped_to<int32_t>(end - start); }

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
Of<int64_t> since_epoch(Of<Timestamp> time) {
  return floor_div(time, Unit);
}
template <int64_t Unit>
OrFailure<Timestamp> from_epoch(Of<int64_t> count) {
  return {count * Unit, product_overflows(count, Unit), kTimestampOverflow};
}
Of<int32_t> unix_date(Of<Date> date) { return Word(date); }
Of<Date> date_from_unix_date(Of<int32_t> days) { return Word(days); }

}  // namespace

void add_date_functions(Registry& functions) {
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
  functions.add<make_date>({"make_date"}, "year, month, day", "The date with these parts.");
  functions.add<make_timestamp>({"make_timestamp"}, "year, month, day, hour, minute, second",
                                "The timestamp with these parts.");
  functions.add<unix_date>({"unix_date"}, "date", "The days since 1970.", {.rises = true});
  functions.add<since_epoch<kMicrosPerSecond>>({"unix_seconds"}, "timestamp",
                                               "The seconds since 1970.", {.rises = true});
  functions.add<since_epoch<1'000>>({"unix_millis"}, "timestamp", "The milliseconds since 1970.",
                                    {.rises = true});
  functions.add<since_epoch<1>>({"unix_micros"}, "timestamp", "The microseconds since 1970.",
                                {.rises = true});
  functions.add<date_from_unix_date>({"date_from_unix_date"}, "days",
                                     "The inverse of `unix_date`.");
  functions.add(
      {"timestamp_seconds"}, "seconds", "The inverse of `unix_seconds`.",
      [](const Invocation& in) { return typing::cast(in.number(0), kTimestamp, in.span); });
  functions.add<from_epoch<1'000>>({"timestamp_millis"}, "millis", "The inverse of `unix_millis`.");
  functions.add<from_epoch<1>>({"timestamp_micros"}, "micros", "The inverse of `unix_micros`.");
}

}  // namespace sqlc::functions
