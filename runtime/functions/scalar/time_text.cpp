// Dates and times as text, and time zones.

#include <absl/container/flat_hash_map.h>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/time_pattern.h"
#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"
#include "runtime/types/text_form.h"
#include "runtime/types/time_zone.h"

namespace sqlc::functions {
namespace {

using enum TypeId;
using std::string_view;

template <typename Pattern>
string_view format_time(Call& call, Timestamp time, string_view pattern) {
  const Pattern& layout = compiled<Pattern>(call, pattern);
  char* text = call.arena->allocate_text(layout.most_bytes());
  return {text, layout.format(text, time.micros)};
}

// The nearest timestamp, since the day of the least one begins before it.
int64_t start_of(int64_t day) {
  return static_cast<int64_t>(
      std::clamp<Int128>(Int128{day} * calendar::kMicrosPerDay, INT64_MIN, INT64_MAX));
}

template <typename Pattern>
string_view format_day(Call& call, Date day, string_view pattern) {
  return format_time<Pattern>(call, {start_of(day.days)}, pattern);
}

template <typename Pattern>
bool shows_only_day(const ExprPtr& pattern) {
  try {
    return pattern->is_literal() && !Pattern(pattern->value().as_text()).shows_time_of_day();
  } catch (const Diagnostic&) {
    return false;  // Only a row may raise this.
  }
}

// Days are so few that they can be looked up.
template <typename Pattern>
ExprPtr bind_format(const Invocation& in) {
  constexpr string_view kName = std::same_as<Pattern, TimePattern> ? "date_format" : "strftime";
  static constexpr Overload kTime = Overload::of<format_time<Pattern>>(kName).failing_by_options();
  static constexpr Overload kDay = Overload::of<format_day<Pattern>>(kName).failing_by_options();
  const bool by_day = in.type(0) == kTimestamp && shows_only_day<Pattern>(in.arg(1, kString));
  return by_day ? in.call(kDay, {typing::coerce(in.args[0], kDate), in.args[1]})
                : in.call(kTime, in.args);
}

template <typename Pattern>
std::optional<Timestamp> try_parse_time(Call& call, string_view text, string_view pattern) {
  const std::optional<Int128> micros = compiled<Pattern>(call, pattern).parse(text);
  if (!micros || !fits(kTimestamp, *micros)) return std::nullopt;
  return Timestamp{static_cast<int64_t>(*micros)};
}

template <typename Pattern>
Checked<Timestamp> parse_time(Call& call, string_view text, string_view pattern) {
  if (const auto time = try_parse_time<Pattern>(call, text, pattern)) return *time;
  return fail(call, "{} is not a time of the pattern {}", shown(text), shown(pattern));
}

// Reads the first argument, by the pattern in the second if there is one.
template <TypeId To, bool NullOnError>
ExprPtr read_time(const Invocation& in) {
  static constexpr Overload kParse = Overload::of<parse_time<TimePattern>>("to_timestamp");
  static constexpr Overload kTryParse =
      Overload::of<try_parse_time<TimePattern>>("try_to_timestamp").failing_by_options();
  if (in.args.size() == 1 || typing::is_datetime(in.type(0))) {
    return typing::cast(in.args[0], To, in.span, NullOnError);
  }
  return typing::coerce(in.call(NullOnError ? kTryParse : kParse, in.args), To);
}

ExprPtr pattern_or_default(const Invocation& in) {
  return in.args.size() > 1 ? in.args[1] : in.literal(Value::string("yyyy-MM-dd HH:mm:ss"));
}

ExprPtr bind_unix_timestamp(const Invocation& in) {
  const ExprPtr source = in.args.empty() ? in.call("now", {}) : in.args[0];
  return in.call("unix_seconds", {in.call("to_timestamp", {source, pattern_or_default(in)})});
}

ExprPtr bind_from_unixtime(const Invocation& in) {
  return in.call("date_format",
                 {in.call("timestamp_seconds", {in.arg(0, kBigInt)}), pattern_or_default(in)});
}

// A zone's offsets. Searching its rules is slow, so it remembers the days on which they do not
// change. No zone has changed its offset and changed it back within a day.
template <int64_t (TimeZone::*Offset)(int64_t) const>
class ZoneOffsets {
 public:
  explicit ZoneOffsets(string_view name) : zone_(find_or_throw(name)) {}

  int64_t at(int64_t micros) {
    constexpr size_t kMostDays = 100'000;
    if (by_day_.size() > kMostDays) by_day_.clear();
    const int64_t day = calendar::day_of(micros);
    const auto [known, is_new] = by_day_.try_emplace(day);
    if (is_new) {
      const int64_t offset = at_start_of(day);
      if (offset == at_start_of(day + 1)) known->second = offset;
    }
    return known->second ? *known->second : (zone_.*Offset)(micros);
  }

 private:
  static TimeZone find_or_throw(string_view name) {
    if (const std::optional<TimeZone> zone = TimeZone::find(name)) return *zone;
    throw Diagnostic(ErrorKind::kRuntime, {}, "{} is not a time zone", shown(name));
  }

  int64_t at_start_of(int64_t day) const { return (zone_.*Offset)(start_of(day)); }

  TimeZone zone_;
  absl::flat_hash_map<int64_t, std::optional<int64_t>> by_day_;
};

Checked<Timestamp> shifted(Call& call, Timestamp time, int64_t micros) {
  if (!fits(kTimestamp, Int128{time.micros} + micros)) {
    return fail(call, "overflow: the timestamp is out of range");
  }
  return Timestamp{time.micros + micros};
}

Checked<Timestamp> from_utc(Call& call, Timestamp time, string_view zone) {
  return shifted(call, time,
                 compiled<ZoneOffsets<&TimeZone::offset_at>>(call, zone).at(time.micros));
}

Checked<Timestamp> to_utc(Call& call, Timestamp time, string_view zone) {
  return shifted(call, time,
                 -compiled<ZoneOffsets<&TimeZone::offset_at_local>>(call, zone).at(time.micros));
}

ExprPtr bind_convert_timezone(const Invocation& in) {
  const bool has_source = in.args.size() == 3;
  const ExprPtr utc =
      has_source ? in.call("to_utc_timestamp", {in.args[2], in.args[0]}) : in.args[1];
  return in.call("from_utc_timestamp", {utc, in.args[has_source ? 1 : 0]});
}

string_view local_time_text(string_view text) { return without_time_zone(text); }

template <bool NullOnError>
ExprPtr read_local_time(const Invocation& in) {
  static constexpr Overload kLocalText = Overload::of<local_time_text>("without_time_zone");
  return typing::cast(in.type(0) == kString ? in.call(kLocalText, in.args) : in.args[0], kTimestamp,
                      in.span, NullOnError);
}

ExprPtr bind_to_char(const Invocation& in) {
  if (in.type(0) != kDate && in.type(0) != kTimestamp) {
    throw Diagnostic(ErrorKind::kUnsupported, in.span,
                     "{} is supported only for dates and timestamps", in.name)
        .advise("format_number formats a number");
  }
  return in.call("date_format", in.args);
}

}  // namespace

void add_time_text_functions(Registry& functions) {
  functions.section("Dates and times as text");
  functions.add({"date_format"}, "timestamp, pattern",
                "Formats by a pattern of Java's letters, such as `'yyyy-MM-dd HH:mm:ss.SSS'`.",
                bind_format<TimePattern>);
  functions.add({"to_char", "to_varchar"}, "time, pattern",
                "`date_format`, for a date or a timestamp.", bind_to_char);
  functions.add({"to_date"}, "text[, pattern]", "Reads a date, by the pattern or as a cast does.",
                read_time<kDate, false>);
  functions.add({"try_to_date"}, "text[, pattern]", "`to_date`, but NULL for bad text.",
                read_time<kDate, true>);
  functions.add({"to_timestamp"}, "text[, pattern]",
                "Reads a timestamp, by the pattern or as a cast does.",
                read_time<kTimestamp, false>);
  functions.add({"try_to_timestamp"}, "text[, pattern]", "`to_timestamp`, but NULL for bad text.",
                read_time<kTimestamp, true>);
  functions.add({"to_timestamp_ntz"}, "text",
                "Reads a timestamp and ignores its zone, as a cast to TIMESTAMP_NTZ does.",
                read_local_time<false>);
  functions.add({"try_to_timestamp_ntz"}, "text", "`to_timestamp_ntz`, but NULL for bad text.",
                read_local_time<true>);
  functions.add({"unix_timestamp", "to_unix_timestamp"}, "[time[, pattern]]",
                "The seconds since 1970 of a date, a timestamp, a text or the present.",
                bind_unix_timestamp);
  functions.add({"from_unixtime"}, "seconds[, pattern]", "Seconds since 1970 as text.",
                bind_from_unixtime);
  functions.add({"strftime"}, "timestamp, pattern",
                "Formats by a pattern of C's codes, such as `'%Y-%m-%d'`.",
                bind_format<PercentTimePattern>);
  functions.add<parse_time<PercentTimePattern>>({"strptime"}, "text, pattern",
                                                "The inverse of `strftime`.");
  functions.add<from_utc>(
      {"from_utc_timestamp"}, "timestamp, zone",
      "What the clocks of a zone such as `'Asia/Tokyo'` or `'+08:00'` show at a time in UTC.");
  functions.add<to_utc>({"to_utc_timestamp"}, "timestamp, zone",
                        "The inverse of `from_utc_timestamp`.");
  functions.add({"convert_timezone"}, "[from_zone, ]to_zone, timestamp",
                "What the clocks of one zone show at a time of another, or of UTC.",
                bind_convert_timezone);
  functions.add({"current_timezone"}, "", "Always `'UTC'`.",
                [](const Invocation& in) { return in.literal(Value::string("UTC")); });
}

}  // namespace sqlc::functions
