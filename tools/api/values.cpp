#include "runtime/base/diagnostic.h"
#include "runtime/base/overloaded.h"
#include "runtime/expression/body.h"
#include "runtime/functions/typing.h"
#include "tools/api/conversions.h"

namespace sqlc::api {
namespace {

using enum TypeId;
using std::chrono::microseconds;
using std::chrono::months;
using std::chrono::sys_days;
using Instant = std::chrono::sys_time<microseconds>;

Value integer_value(Type type, int64_t value) {
  if (type.range().contains(value)) return Value::integer(type, value);
  throw Diagnostic(ErrorKind::kRuntime, {}, "a parameter is outside the range of {}", type);
}

Value decimal_value(const std::string& digits) {
  if (digits.find_first_not_of("0123456789+-.eE") != digits.npos ||
      !parse_text_form(digits, kDouble)) {
    throw Diagnostic(ErrorKind::kRuntime, {}, "{} is not a decimal", functions::shown(digits));
  }
  return typing::number(digits.substr(digits.starts_with('+') ? 1 : 0) + "bd", {})->value();
}

// It has the type of a literal of that value.
Value value_of(const Datum& datum) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return Value(); },
          [](bool value) { return Value::boolean(value); },
          [](int64_t value) {
            return Value::integer(std::in_range<int32_t>(value) ? kInt : kBigInt, value);
          },
          [](double value) { return Value::real(kDouble, value); },
          [](const Numeric& value) { return decimal_value(value.digits); },
          [](const std::string& text) { return Value::string(text); },
          [](const Untyped& value) { return Value::string(value.text); },
          [](const std::vector<std::byte>& bytes) {
            return Value(kBinary, Scalar::of_text(
                                      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
          },
          [](sys_days day) { return integer_value(kDate, day.time_since_epoch().count()); },
          [](Instant time) { return integer_value(kTimestamp, time.time_since_epoch().count()); },
          [](months span) { return integer_value(kMonthInterval, span.count()); },
          [](microseconds span) { return integer_value(kDayInterval, span.count()); },
      },
      datum);
}

}  // namespace

std::vector<GivenParameter> given_by(const Parameters& parameters) {
  std::vector<GivenParameter> given;
  given.reserve(parameters.positional.size() + parameters.named.size());
  const auto add = [&](std::string name, const Datum& datum) {
    given.push_back({std::move(name), value_of(datum), std::holds_alternative<Untyped>(datum)});
  };
  for (const Datum& datum : parameters.positional) add(std::to_string(given.size() + 1), datum);
  for (const auto& [name, datum] : parameters.named) add(name, datum);
  return given;
}

Datum datum_of(Type type, const Scalar& value) {
  if (value.null) return {};
  if (type.is_real()) return value.real;
  if (type == kString) return std::string(value.text.view());
  if (type == kBinary)
    return std::vector(std::from_range, std::as_bytes(std::span(value.text.view())));
  const auto integer = static_cast<int64_t>(value.integer);
  switch (type.id()) {
    case kBoolean:
      return integer != 0;
    case kDecimal: {
      Numeric decimal;
      append_text_form(decimal.digits, type, value);
      return decimal;
    }
    case kDate:
      return sys_days(std::chrono::days(integer));
    case kTimestamp:
      return Instant(microseconds(integer));
    case kMonthInterval:
      return months(integer);
    case kDayInterval:
      return microseconds(integer);
    default:
      return integer;
  }
}

}  // namespace sqlc::api
