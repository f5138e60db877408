#include <absl/time/clock.h>

#include <charconv>
#include <cmath>

#include "runtime/expression/body.h"
#include "runtime/expression/operators.h"
#include "runtime/types/calendar.h"
#include "runtime/types/decimal.h"

namespace sqlc::functions {
namespace {

Type source_type(const Call& call) { return call.site->arg_types.front(); }

// As a number, a boolean is 0 or 1 and a timestamp is seconds with six decimals.
bool casts_as_exact(Type type) {
  return type.is_exact_number() || type == TypeId::kBoolean || type == TypeId::kTimestamp;
}
int numeric_scale(Type type) { return type == TypeId::kTimestamp ? 6 : type.scale(); }

Rounding rounding_of(Type from, Type to) {
  if (to.is_decimal()) return Rounding::kHalfAwayFromZero;
  return from == TypeId::kTimestamp ? Rounding::kFloor : Rounding::kTowardZero;
}

std::optional<Int128> convert_exact(Int128 value, Type from, Type to) {
  if (numeric_scale(from) == numeric_scale(to)) return value;
  return rescale({value, numeric_scale(from)}, numeric_scale(to), rounding_of(from, to));
}

[[gnu::always_inline]] inline Checked<Int128> checked(Call& call, const Scalar& source,
                                                      std::optional<Int128> result) {
  if (result && fits(call.site->result_type, *result)) return *result;
  return fail(call, "overflow: {} does not fit in {}", Shown{source_type(call), source},
              call.site->result_type);
}

Scalar unchanged(const Scalar& value) { return value; }
bool exact_to_boolean(const Scalar& value) { return value.integer != 0; }
bool real_to_boolean(double value) { return value != 0; }
double real_to_float(double value) { return static_cast<float>(value); }

Checked<Int128> exact_to_exact(Call& call, const Scalar& value) {
  return checked(call, value,
                 convert_exact(value.integer, source_type(call), call.site->result_type));
}

double exact_to_double(Call& call, const Scalar& value) {
  return to_double({value.integer, numeric_scale(source_type(call))});
}

double exact_to_float(Call& call, const Scalar& value) {
  // Going through a double would round an integer twice.
  if (numeric_scale(source_type(call)) == 0) return static_cast<float>(value.integer);
  return static_cast<float>(exact_to_double(call, value));
}

Checked<Int128> real_to_integer(Call& call, const Scalar& value) {
  const bool seconds = call.site->result_type == TypeId::kTimestamp;
  const double real = seconds ? value.real * calendar::kMicrosPerSecond : value.real;
  if (!(std::abs(real) <= 0x1p63)) return checked(call, value, std::nullopt);
  // The largest BIGINT becomes 2^63 as a double, and Spark lets that convert back.
  return checked(call, value, real == 0x1p63 ? INT64_MAX : static_cast<int64_t>(real));
}

Checked<std::optional<Int128>> real_to_decimal(Call& call, const Scalar& value) {
  if (!std::isfinite(value.real)) return std::nullopt;
  const int scale = call.site->result_type.scale();
  if (const auto digits = digits_clear_of_tie(value.real, scale))
    return checked(call, value, *digits);
  return checked(call, value, rescale(to_decimal(value.real), scale));
}

Checked<Int128> date_to_timestamp(Call& call, const Scalar& date) {
  return checked(call, date, date.integer * calendar::kMicrosPerDay);
}

int64_t timestamp_to_date(Timestamp time) { return calendar::day_of(time.micros); }

// As a number, an interval counts its last field.
Decimal unit_of(Type interval) { return {length_of(interval.last_field()), 0}; }

Checked<Int128> interval_to_exact(Call& call, const Scalar& value) {
  const Type to = call.site->result_type;
  return checked(call, value,
                 divide({value.integer, 0}, unit_of(source_type(call)), to.scale(),
                        rounding_of(source_type(call), to)));
}

Checked<Int128> exact_to_interval(Call& call, const Scalar& value) {
  return checked(
      call, value,
      multiply({value.integer, source_type(call).scale()}, unit_of(call.site->result_type), 0));
}

int64_t drop_later_fields(Call& call, int64_t interval) {
  return interval - interval % length_of(call.site->result_type.last_field());
}

ScalarBody interval_cast_body(Type from, Type to) {
  if (from.id() == to.id())
    return to.last_field() < from.last_field() ? kBody<drop_later_fields> : kBody<unchanged>;
  if (to.is_exact_number()) return kBody<interval_to_exact>;
  return from.is_exact_number() ? kBody<exact_to_interval> : nullptr;
}

std::string_view to_text(Call& call, const Scalar& value) {
  TextBuilder builder(call);
  append_text_form(builder.text(), source_type(call), value);
  return builder.finish();
}

std::string_view integer_to_text(Call& call, int64_t value) {
  constexpr size_t kLongest = std::string_view("-9223372036854775808").size();
  char* const text = call.arena->allocate_text(kLongest);
  return {text, std::to_chars(text, text + kLongest, value).ptr};
}

// T holds the result. Copying a whole Scalar that was just stored in parts stalls the processor.
template <typename T>
Checked<T> from_text(Call& call, std::string_view text) {
  if (const auto value = parse_text_form(text, call.site->result_type)) {
    return std::same_as<T, double> ? static_cast<T>(value->real) : static_cast<T>(value->integer);
  }
  if (call.site->result_type == TypeId::kTimestamp) {
    // As in Spark, a row takes the day on which it is cast.
    if (const auto time = parse_time_of_day(text, absl::ToUnixMicros(absl::Now())))
      return static_cast<T>(*time);
  }
  return fail(call, "cannot cast {} to {}; try_cast gives NULL for such values", shown(text),
              call.site->result_type);
}

ScalarBody from_text_body(Type to) {
  if (to.is_real()) return kBody<from_text<double>>;
  return to.width() <= 8 ? kBody<from_text<int64_t>> : kBody<from_text<Int128>>;
}

}  // namespace

ScalarBody cast_body(Type from, Type to) {
  if (from == to || from == TypeId::kNull || (from.is_text() && to.is_text()))
    return kBody<unchanged>;
  if (to == TypeId::kNull) return nullptr;
  if (to == TypeId::kString) return from.is_integer() ? kBody<integer_to_text> : kBody<to_text>;
  if (from == TypeId::kString) return from_text_body(to);
  if (from == TypeId::kDate && to == TypeId::kTimestamp) return kBody<date_to_timestamp>;
  if (from == TypeId::kTimestamp && to == TypeId::kDate) return kBody<timestamp_to_date>;
  if (from.is_interval() || to.is_interval()) return interval_cast_body(from, to);
  if (!from.is_number() && !to.is_number()) return nullptr;
  if (from.is_real()) {
    if (to.is_real()) return to == TypeId::kFloat ? kBody<real_to_float> : kBody<unchanged>;
    if (to == TypeId::kBoolean) return kBody<real_to_boolean>;
    if (to.is_decimal()) return kBody<real_to_decimal>;
    return casts_as_exact(to) ? kBody<real_to_integer> : nullptr;
  }
  if (!casts_as_exact(from)) return nullptr;
  if (to.is_real()) return to == TypeId::kFloat ? kBody<exact_to_float> : kBody<exact_to_double>;
  if (to == TypeId::kBoolean) return kBody<exact_to_boolean>;
  return casts_as_exact(to) ? kBody<exact_to_exact> : nullptr;
}

bool cast_can_fail(Type from, Type to) {
  if (from == to || from == TypeId::kNull || to.is_text()) return false;
  if (from.is_text()) return true;
  if (from.is_interval() || to.is_interval()) return from.id() != to.id();
  if (to.is_real() || to == TypeId::kBoolean || to == TypeId::kDate) return false;
  if (!casts_as_exact(from)) return true;
  const auto converts = [&](Int128 extreme) {
    const std::optional<Int128> result = convert_exact(extreme, from, to);
    return result && fits(to, *result);
  };
  return !converts(from.range().min) || !converts(from.range().max);
}

}  // namespace sqlc::functions
