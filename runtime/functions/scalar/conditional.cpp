#include <algorithm>

#include "runtime/expression/terms.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/typed.h"

namespace sqlc::functions {
namespace {

using enum ExprKind;

Truth precedes(Word a, Word b) { return a < b; }
Truth precedes(Real a, Real b) { return (!(b <= a)) & (!is_nan(a)); }

template <bool Greatest, typename T>
OrNull<T> extreme_of_words(const std::vector<OrNull<T>>& args) {
  OrNull<T> best = args.front();
  for (const auto& [value, is_null] : std::span(args).subspan(1)) {
    const Truth better = Greatest ? precedes(best.value, value) : precedes(value, best.value);
    best = {choose(best.is_null | (better & !is_null), value, best.value), best.is_null & is_null};
  }
  return best;
}

template <bool Greatest, typename T>
std::optional<T> extreme(Arguments args) {
  std::optional<T> best;
  for (const Scalar& arg : args) {
    if (arg.null) continue;
    const T value = held<T>(arg);
    best = Greatest ? std::max(best.value_or(value), value) : std::min(best.value_or(value), value);
  }
  return best;
}

template <bool Greatest>
ExprPtr bind_extreme(const Invocation& in) {
  std::vector<ExprPtr> args = in.args;
  const Type type = typing::unify(args, in.span);
  for (size_t i = 0; i < args.size(); ++i) {
    if (in.type(i) == TypeId::kString && type != TypeId::kString)
      in.reject(i, "of the others' type");
  }
  return with_holder_of(type, [&]<typename T>(T) {
    static constexpr ScalarFunction kExtreme = [] {
      constexpr std::string_view kName = Greatest ? "greatest" : "least";
      if constexpr (sizeof(T) == sizeof(int64_t)) {
        return scalar_function<extreme_of_words<Greatest, T>>(kName, Nulls::kPassIn);
      } else {
        return scalar_function<extreme<Greatest, T>>(kName, Nulls::kPassIn);
      }
    }();
    return in.call(kExtreme, type, std::move(args));
  });
}

Of<bool> holds_nan(OrNull<double> x) { return is_nan(x.value) & !x.is_null; }

ExprPtr bind_isnan(const Invocation& in) {
  static constexpr ScalarFunction kIsNan = scalar_function<holds_nan>("isnan", Nulls::kPassIn);
  return in.call(kIsNan, TypeId::kBoolean, {in.arg(0, TypeId::kDouble)});
}

ExprPtr bind_nanvl(const Invocation& in) {
  const bool floats = in.type(0) == TypeId::kFloat && in.type(1) == TypeId::kFloat;
  const Type type = floats ? TypeId::kFloat : TypeId::kDouble;
  return in.operation(kCase, {bind_isnan(in), in.arg(1, type), in.arg(0, type)});
}

ExprPtr null_if(const Invocation& in, const ExprPtr& other) {
  return in.operation(kCase,
                      {in.operation(kEqual, {in.args[0], other}), in.literal({}), in.args[0]});
}

template <ExprKind Kind>
ExprPtr as_operation(const Invocation& in) {
  return in.operation(Kind, in.args);
}

template <TypeId To>
ExprPtr as_cast(const Invocation& in) {
  return typing::cast(in.args[0], To, in.span);
}

Checked<Scalar> raise_error(Call& call, std::string_view message) {
  return fail(call, "{}", message);
}

ExprPtr bind_assert_true(const Invocation& in) {
  const ExprPtr message =
      in.args.size() > 1 ? in.args[1] : in.literal(Value::string("an assertion is not true"));
  return in.operation(kCase, {in.args[0], in.literal({}), in.call("raise_error", {message})});
}

}  // namespace

void add_conditional_functions(Registry& functions) {
  functions.section("Conditions and NULL");
  functions.add({"coalesce"}, "x, ...", "The first argument that is not NULL.",
                as_operation<kCoalesce>);
  functions.add({"nvl", "ifnull"}, "x, otherwise", "`x` unless it is NULL.",
                as_operation<kCoalesce>);
  functions.add({"nvl2"}, "x, then, otherwise", "`then` if `x` is not NULL.",
                [](const Invocation& in) {
                  return in.operation(
                      kCase, {in.operation(kIsNotNull, {in.args[0]}), in.args[1], in.args[2]});
                });
  functions.add({"if"}, "condition, then, otherwise", "`then` if the condition is true.",
                as_operation<kCase>);
  functions.add({"nullif"}, "x, y", "NULL if `x = y`, and `x` otherwise.",
                [](const Invocation& in) { return null_if(in, in.args[1]); });
  functions.add({"nullifzero"}, "x", "NULL if `x` is zero, and `x` otherwise.",
                [](const Invocation& in) {
                  return null_if(in, in.literal(Value::integer(TypeId::kInt, 0)));
                });
  functions.add({"zeroifnull"}, "x", "`x`, or zero if it is NULL.", [](const Invocation& in) {
    return in.operation(kCoalesce, {in.args[0], in.literal(Value::integer(TypeId::kInt, 0))});
  });
  functions.add({"isnull"}, "x", "`x IS NULL`.", as_operation<kIsNull>);
  functions.add({"isnotnull"}, "x", "`x IS NOT NULL`.", as_operation<kIsNotNull>);
  functions.add({"equal_null"}, "x, y", "`x <=> y`.", as_operation<kNotDistinct>);
  functions.add({"greatest"}, "x, y, ...", "The greatest argument, skipping NULLs.",
                bind_extreme<true>);
  functions.add({"least"}, "x, y, ...", "The least argument, skipping NULLs.", bind_extreme<false>);
  functions.add({"isnan"}, "x", "Whether `x` is NaN. False for NULL.", bind_isnan);
  functions.add({"nanvl"}, "x, otherwise", "`x` unless it is NaN.", bind_nanvl);
  functions.add<raise_error>({"raise_error"}, "message", "Ends the statement with an error.",
                             {.deterministic = false});
  functions.add({"assert_true"}, "condition[, message]",
                "NULL if the condition is true, and an error otherwise.", bind_assert_true);

  functions.section("Types");
  functions.add({"typeof"}, "x", "The name of the type of `x`.",
                [](const Invocation& in) { return in.literal(Value::string(in.type(0).name())); });
  functions.add({"boolean"}, "x", "`CAST(x AS BOOLEAN)`.", as_cast<TypeId::kBoolean>);
  functions.add({"tinyint"}, "x", "`CAST(x AS TINYINT)`.", as_cast<TypeId::kTinyInt>);
  functions.add({"smallint"}, "x", "`CAST(x AS SMALLINT)`.", as_cast<TypeId::kSmallInt>);
  functions.add({"int"}, "x", "`CAST(x AS INT)`.", as_cast<TypeId::kInt>);
  functions.add({"bigint"}, "x", "`CAST(x AS BIGINT)`.", as_cast<TypeId::kBigInt>);
  functions.add({"float"}, "x", "`CAST(x AS FLOAT)`.", as_cast<TypeId::kFloat>);
  functions.add({"double"}, "x", "`CAST(x AS DOUBLE)`.", as_cast<TypeId::kDouble>);
  functions.add({"decimal"}, "x", "`CAST(x AS DECIMAL(10,0))`.", [](const Invocation& in) {
    return typing::cast(in.args[0], Type::decimal(10, 0), in.span);
  });
  functions.add({"string"}, "x", "`CAST(x AS STRING)`.", as_cast<TypeId::kString>);
  functions.add({"binary"}, "x", "`CAST(x AS BINARY)`.", as_cast<TypeId::kBinary>);
  functions.add({"date"}, "x", "`CAST(x AS DATE)`.", as_cast<TypeId::kDate>);
  functions.add({"timestamp"}, "x", "`CAST(x AS TIMESTAMP)`.", as_cast<TypeId::kTimestamp>);
}

}  // namespace sqlc::functions
