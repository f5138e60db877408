// The aggregates that are expressions over those that generated code runs itself.

#include <algorithm>
#include <array>

#include "runtime/functions/coercion.h"
#include "runtime/functions/registry.h"
#include "runtime/types/decimal.h"

namespace sqlc {

const AggregateFunction& builtin_aggregate(AggregateKind kind) {
  using enum AggregateKind;
  static constexpr std::array<AggregateFunction, 5> kBuiltins = {
      {{"count", kCount}, {"sum", kSum}, {"min", kMin}, {"max", kMax}, {"any_value", kAnyValue}}};
  return kBuiltins.at(std::to_underlying(kind));
}

namespace functions {
namespace {

using enum AggregateKind;
using enum TypeId;

constexpr Type kWidestInteger = Type::decimal(kMaxDecimalDigits, 0);

ExprPtr add(const Invocation& in, AggregateKind kind, std::vector<ExprPtr> args, Type result) {
  return in.aggregate(builtin_aggregate(kind), result, std::move(args));
}

Type widened(Type decimal, int digits, int places) {
  return Type::decimal(std::min(decimal.precision() + digits, kMaxDecimalDigits),
                       std::min(decimal.scale() + places, kMaxDecimalDigits));
}

Type sum_type(Type type) {
  if (type.is_decimal()) return widened(type, 10, 0);
  return type.is_integer() ? kBigInt : kDouble;
}

// Intervals are summed as their numbers of months or microseconds.
int64_t interval_units(int64_t interval) { return interval; }

Checked<Scalar> units_interval(Call& call, const Scalar& units) {
  if (fits(call.site->result_type, units.integer)) return units;
  return fail(call, "overflow: the interval is out of range");
}

ExprPtr summand(const Invocation& in) {
  static constexpr ScalarFunction kUnits = scalar_function<interval_units>("interval_units");
  if (in.type(0).is_interval()) return in.call(kUnits, kBigInt, in.args);
  const ExprPtr x = in.number(0);
  return x->type.is_real() ? typing::coerce(x, kDouble) : x;
}

ExprPtr to_interval(const Invocation& in, const ExprPtr& units, Type type) {
  static constexpr ScalarFunction kInterval = scalar_function<units_interval>("units_interval");
  return in.call(kInterval, type, {units});
}

ExprPtr bind_sum(const Invocation& in) {
  const ExprPtr x = summand(in);
  const ExprPtr sum = add(in, kSum, {x}, sum_type(x->type));
  return in.type(0).is_interval() ? to_interval(in, sum, in.type(0)) : sum;
}

ExprPtr bind_try_sum(const Invocation& in) {
  const ExprPtr x = in.number(0);
  if (x->type.is_real()) return bind_sum(in);
  const ExprPtr sum = add(in, kSum, {x}, Type::decimal(kMaxDecimalDigits, x->type.scale()));
  return typing::cast(sum, sum_type(x->type), in.span, /*null_on_error=*/true);
}

// Over no rows the sum is NULL, so nothing is divided by zero.
ExprPtr bind_avg(const Invocation& in) {
  const ExprPtr x = summand(in);
  const ExprPtr sum = add(in, kSum, {x}, x->type == kBigInt ? kWidestInteger : sum_type(x->type));
  const ExprPtr count = add(in, kCount, {x}, kBigInt);
  const auto decimal_mean = [&](Type type) {
    return make_expr(ExprKind::kDivide, type,
                     {sum, typing::coerce(count, typing::as_decimal(kBigInt))}, in.span);
  };
  if (in.type(0).is_interval())
    return to_interval(in, decimal_mean(kWidestInteger), in.type(0).id());
  if (x->type.is_decimal()) return decimal_mean(widened(x->type, 4, 4));
  return in.operation(ExprKind::kDivide, {typing::coerce(sum, kDouble), count});
}

ExprPtr bind_count_if(const Invocation& in) {
  const ExprPtr marked = in.operation(
      ExprKind::kCase, {in.arg(0, kBoolean), in.literal(Value::boolean(true)), in.literal({})});
  return add(in, kCount, {marked}, kBigInt);
}

template <AggregateKind Kind>
ExprPtr bind_extreme(const Invocation& in) {
  return add(in, Kind, {in.args[0]}, in.type(0));
}

template <AggregateKind Kind>
ExprPtr bind_boolean(const Invocation& in) {
  return add(in, Kind, {in.arg(0, kBoolean)}, kBoolean);
}

ExprPtr bind_any_value(const Invocation& in) {
  const bool ignore_nulls = in.args.size() > 1 && in.constant(1, kBoolean).as_integer() != 0;
  return ignore_nulls ? bind_extreme<kMin>(in) : bind_extreme<kAnyValue>(in);
}

}  // namespace

void add_basic_aggregates(Registry& functions) {
  functions.section("Aggregates", FunctionClass::kAggregate);
  functions.add({"count"}, "[x, ...]",
                "The number of rows where no argument is NULL, or of all for `count(*)`.",
                [](const Invocation& in) { return add(in, kCount, in.args, kBigInt); });
  functions.add({"count_if"}, "condition", "The number of rows where the condition is true.",
                bind_count_if);
  functions.add({"sum"}, "x", "The sum: BIGINT for integers, and 10 more digits for decimals.",
                bind_sum);
  functions.add({"try_sum"}, "x", "The sum, or NULL if it overflows its type within 38 digits.",
                bind_try_sum);
  functions.add({"avg", "mean"}, "x",
                "The mean: DOUBLE for integers, and 4 more places for decimals.", bind_avg);
  functions.add({"min"}, "x", "The least value.", bind_extreme<kMin>);
  functions.add({"max"}, "x", "The greatest value.", bind_extreme<kMax>);
  functions.add({"bool_and", "every"}, "condition", "Whether all values are true.",
                bind_boolean<kMin>);
  functions.add({"bool_or", "some", "any"}, "condition", "Whether any value is true.",
                bind_boolean<kMax>);
  functions.add({"any_value"}, "x[, ignore_nulls]", "The value of some row.", bind_any_value);
}

}  // namespace functions
}  // namespace sqlc
