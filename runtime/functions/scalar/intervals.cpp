#include <cmath>

#include "runtime/expression/evaluator.h"
#include "runtime/expression/terms.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/checked_time.h"
#include "runtime/types/decimal.h"

namespace sqlc::functions {
namespace {

using namespace calendar;
using enum TypeId;
using std::string_view;

constexpr std::string_view kIntervalOverflow = "overflow: the interval is out of range";

OrFailure<Timestamp> add_day_interval(Of<Timestamp> time, Of<DayInterval> interval) {
  return {time + interval, sum_overflows(time, interval), kTimestampOverflow};
}

Checked<Int128> checked_interval(Call& call, std::optional<Int128> value) {
  if (value && fits(call.site->result_type, *value)) return *value;
  return fail(call, kIntervalOverflow);
}

OrFailure<DayInterval> subtract_timestamps(Of<Timestamp> end, Of<Timestamp> start) {
  return {end - start, difference_overflows(end, start), kIntervalOverflow};
}

OrFailure<DayInterval> subtract_dates(Of<Date> end, Of<Date> start) {
  const Word days = end - start;
  return {days * kMicrosPerDay, product_overflows(days, kMicrosPerDay), kIntervalOverflow};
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

}  // namespace

void add_interval_functions(Registry& functions) {
  functions.section("Intervals");
  functions.add({"make_dt_interval"}, "[days, hours, minutes, seconds]",
                "The interval with these parts, which are 0 unless given.",
                bind_make_interval<make_dt_interval, kDayInterval>);
  functions.add({"make_ym_interval"}, "[years, months]", "The same, in months.",
                bind_make_interval<make_ym_interval, kMonthInterval>);
}

}  // namespace sqlc::functions

namespace sqlc::typing {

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
