#include "runtime/functions/parameters.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/body.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/typing.h"
#include "runtime/types/type_name.h"

namespace sqlc::typing {
namespace {

using enum TypeId;
using functions::Checked;
using functions::fail;

std::optional<Value> read_text(std::string_view text, Type type) {
  if (type.is_exact_number()) {
    if (!parse_text_form(text, kDouble)) return std::nullopt;
    try {
      text = absl::StripPrefix(absl::StripAsciiWhitespace(text), "+");
      return exactly_as(number(std::string(text) + "bd", {})->value(), type);
    } catch (const Diagnostic&) {
      return std::nullopt;
    }
  }
  Type read = type == kDate ? kTimestamp : type;
  // An interval may name other fields, as INTERVAL '3' DAY does beside a timestamp.
  if (type.is_interval() && interval_type_in(text) == type.id()) read = *interval_type_in(text);
  std::optional<Scalar> value = parse_text_form(text, read);
  if (value) return read == type ? Value(type, *value) : exactly_as({read, *value}, type);
  // A TIMESTAMP has fewer years than a DATE.
  if (type == kDate && !text.contains(':')) value = parse_text_form(text, type);
  return value.transform([&](const Scalar& day) { return Value(type, day); });
}

bool may_change(Type from, Type to) {
  if (to == kDate) return from == kTimestamp || from == kString;
  if (to.is_interval()) return from.id() == to.id() && from.last_field() > to.last_field();
  if (!to.is_exact_number()) return false;
  return from == kString || from.is_real() || from.scale() > to.scale();
}

Checked<Scalar> exactly(Call& call, const Scalar& scalar) {
  const Type from = call.site->arg_types.front();
  const Type to = call.site->result_type;
  if (const std::optional<Value> value = parameter_as({from, scalar}, to)) return value->scalar();
  return fail(call, "the parameter's value {} is not exactly a value of {}",
              functions::Shown{from, scalar}, to);
}

Checked<int64_t> checked_count(Call& call, const Scalar& count) {
  if (count.null || count.integer < 0) {
    return fail(call, "a number of rows must be at least 0, not {}",
                functions::Shown{kBigInt, count});
  }
  return static_cast<int64_t>(count.integer);
}

int64_t saturated_sum(int64_t a, int64_t b) {
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

constexpr ScalarFunction kExactly = functions::scalar_function<exactly>("exactly");
constexpr ScalarFunction kRowCount =
    functions::scalar_function<checked_count>("rows", functions::Nulls::kPassIn);
constexpr ScalarFunction kRowSum = functions::scalar_function<saturated_sum>("sum");

ExprPtr formula_of(const ScalarFunction& function, Type type, std::vector<ExprPtr> args) {
  const Span span = args.front()->span;
  return make_formula(make_call(function, type, std::move(args), span));
}

}  // namespace

std::optional<Value> parameter_as(const Value& value, Type type) {
  if (value.is_null()) return Value::null(type);
  if (value.type() == type) return value;
  if (value.type() == kString) return read_text(value.as_text(), type);
  if (value.type().is_number() && type.is_real()) {
    return evaluate_constant(*cast(make_literal(value), type, {}));
  }
  const bool converts = can_assign(value.type(), type) || value.type().id() == type.id();
  return type != kString && converts ? exactly_as(value, type) : std::nullopt;
}

Value parse_parameter(std::string_view name, std::string_view text, Type type) {
  const Value given = Value::string(text);
  if (std::optional<Value> value = parameter_as(given, type)) return *std::move(value);
  throw Diagnostic(ErrorKind::kBind, {}, "parameter {} has the type {}, and {} is not such a value",
                   parameter_spelling(name), type, functions::shown(text));
}

ExprPtr convert_parameter(const ExprPtr& operand, Type to) {
  if (!operand->is_parameter()) return nullptr;
  if (operand->type == kNull) {
    Type& wanted = operand->parameter().wanted;
    // Where a place takes any text, another one knows better.
    if (wanted == kNull || wanted == kString) {
      wanted = to;
    } else if (to != kString) {
      wanted = wider_type(wanted, to).value_or(wanted);
    }
    return make_literal(Value::null(to), operand->span);
  }
  return may_change(operand->type, to) ? formula_of(kExactly, to, {operand}) : nullptr;
}

ExprPtr row_count(const ExprPtr& count) {
  if (!count->type.is_number() && count->type != kString && count->type != kNull) {
    throw Diagnostic(ErrorKind::kBind, count->span, "a number of rows cannot be a {}", count->type);
  }
  const ExprPtr operand = count->is_parameter() ? count : make_formula(count);
  return formula_of(kRowCount, kBigInt, {coerce(operand, kBigInt)});
}

ExprPtr add_row_counts(ExprPtr a, ExprPtr b) {
  return formula_of(kRowSum, kBigInt, {std::move(a), std::move(b)});
}

}  // namespace sqlc::typing
