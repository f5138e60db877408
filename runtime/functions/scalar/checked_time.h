#pragma once

#include <utility>

#include "runtime/expression/body.h"
#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"

// Dates and timestamps that fail beyond the range of their type.
namespace sqlc::functions {

inline constexpr std::string_view kTimestampOverflow = "overflow: the timestamp is out of range";

inline Checked<Date> checked_date(Call& call, int64_t days) {
  if (!std::in_range<int32_t>(days)) return fail(call, "overflow: the date is out of range");
  return Date{static_cast<int32_t>(days)};
}

inline Checked<Timestamp> checked_timestamp(Call& call, Int128 micros) {
  if (!fits(TypeId::kBigInt, micros)) return fail(call, kTimestampOverflow);
  return Timestamp{static_cast<int64_t>(micros)};
}

inline Checked<Date> add_months_to_date(Call& call, Date date, int32_t months) {
  return checked_date(call, calendar::add_months(date.days, months));
}

inline Checked<Timestamp> add_month_interval(Call& call, Timestamp time, int64_t months) {
  return checked_timestamp(call,
                           Int128{calendar::add_months(calendar::day_of(time.micros), months)} *
                                   calendar::kMicrosPerDay +
                               calendar::time_of(time.micros));
}

}  // namespace sqlc::functions
