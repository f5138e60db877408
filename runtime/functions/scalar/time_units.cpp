#include <absl/strings/match.h>

#include <algorithm>
#include <array>

#include "runtime/expression/evaluator.h"
#include "runtime/expression/terms.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/checked_time.h"

namespace sqlc::functions {
namespace {

using namespace calendar;
using enum TypeId;
using std::string_view;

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

std::optional<Timestamp> date_trunc(Call& call, string_view name, Timestamp time) {
  return unit_named<kUnitOfRow>(call, name).and_then([&](Unit unit) {
    if (!exceeds_day(unit))
      return if_timestamp(Int128{time.micros} - floor_mod(time.micros, unit.micros));
    return date_trunc_of_day<kUnitOfRow>(call, name, {static_cast<int32_t>(day_of(time.micros))});
  });
}

template <int64_t Micros>
OrNull<Timestamp> trunc_to_length(Of<string_view> /*name*/, Of<Timestamp> time) {
  const Word units = floor_div(time, Micros);
  return {units * Micros, product_overflows(units, Micros)};
}

// A long unit needs only the day, and days are so few that they can be looked up.
ExprPtr bind_date_trunc(const Invocation& in) {
  return with_unit(constant_unit(in), [&]<Unit Bound> {
    if constexpr (exceeds_day(Bound)) {
      static constexpr Overload kOfDay =
          Overload::of<date_trunc_of_day<Bound>>("date_trunc").rising();
      return in.call(kOfDay, {in.args[0], typing::coerce(in.arg(1, kTimestamp), kDate)});
    } else if constexpr (Bound.micros > 0) {
      static constexpr Overload kOfLength =
          Overload::of<trunc_to_length<Bound.micros>>("date_trunc").rising();
      return in.call(kOfLength, in.args);
    } else {
      static constexpr Overload kOfTime = Overload::of<date_trunc>("date_trunc");
      return in.call(kOfTime, in.args);
    }
  });
}

template <Unit Bound>
Checked<Timestamp> timestampadd(Call& call, string_view name, int64_t count, Timestamp time) {
  const std::optional<Unit> unit = unit_named<Bound>(call, name);
  if (!unit) return reject_unit(call, name);
  if (unit->months == 0) {
    return checked_timestamp(call, Int128{count} * unit->micros).and_then([&](Timestamp length) {
      return checked_timestamp(call, Int128{time.micros} + length.micros);
    });
  }
  // A count beyond these bounds overflows just as they do.
  return add_month_interval(call, time,
                            std::clamp<int64_t>(count, INT32_MIN, INT32_MAX) * unit->months);
}

template <int64_t Micros>
OrFailure<Timestamp> add_lengths(Of<string_view> /*name*/, Of<int64_t> count, Of<Timestamp> time) {
  const Word micros = count * Micros;
  return {time + micros, product_overflows(count, Micros) | sum_overflows(time, micros),
          kTimestampOverflow};
}

ExprPtr bind_timestampadd(const Invocation& in) {
  return with_unit(constant_unit(in), [&]<Unit Bound> {
    if constexpr (Bound.micros > 0) {
      static constexpr Overload kAdd = Overload::of<add_lengths<Bound.micros>>("timestampadd");
      return in.call(kAdd, in.args);
    } else {
      static constexpr Overload kAdd = Overload::of<timestampadd<Bound>>("timestampadd");
      return in.call(kAdd, in.args);
    }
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

}  // namespace

void add_time_unit_functions(Registry& functions) {
  functions.section("Units of time");
  functions.add<trunc>({"trunc"}, "date, unit",
                       "The first day of the year, quarter, month or week. NULL for another unit.",
                       {.rises = true});
  functions.add({"date_trunc"}, "unit, timestamp",
                "The start of the unit, from year to microsecond. NULL for another unit.",
                bind_date_trunc);
  functions.add({"timestampadd"}, "unit, count, timestamp", "Adds units, from YEAR to MICROSECOND.",
                bind_timestampadd);
  functions.add({"timestampdiff", "timediff"}, "unit, start, end",
                "The whole units from `start` to `end`.", bind_timestampdiff);
}

}  // namespace sqlc::functions
