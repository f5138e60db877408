#include "optimizer/physical/bounds.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "optimizer/analysis/conditions.h"
#include "optimizer/facts/ranges.h"
#include "optimizer/rewrites/editing.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/prefixes.h"
#include "runtime/functions/typing.h"
#include "runtime/types/calendar.h"

namespace sqlc::physical {
namespace {

using enum ExprKind;
using rewrites::make_condition;

constexpr Range kWordRange = Range::of_width(8);

// small <= large
struct Inequality {
  ExprPtr small;
  ExprPtr large;
};

std::optional<Inequality> as_inequality(const Expr& condition) {
  if (condition.kind == kLess || condition.kind == kLessEqual) {
    return Inequality{condition.args[0], condition.args[1]};
  }
  if (condition.kind != kGreater && condition.kind != kGreaterEqual) return std::nullopt;
  return Inequality{condition.args[1], condition.args[0]};
}

// Of `left(text, n)` or `substring(text, 1, n)`. Null for anything else.
ExprPtr text_cut_short(const Expr& expr) {
  const bool cuts =
      expr.is_call("left") || (expr.is_call("substring") && expr.args[1]->is_literal() &&
                               expr.args[1]->value() == Value::integer(expr.args[1]->type, 1));
  return cuts ? expr.args[0] : nullptr;
}

// The bounds of a text, if the condition says that it starts with another.
std::vector<Inequality> bounds_by_prefix(const Expr& condition) {
  const auto between = [](const ExprPtr& text, const ExprPtr& prefix) {
    return std::vector<Inequality>{
        {prefix, text}, {functions::searchable_start(text), functions::prefix_end(prefix)}};
  };
  const std::vector<ExprPtr>& args = condition.args;
  if (condition.is_call("startswith")) return between(args[0], args[1]);
  if (condition.is_call("like")) return between(args[0], functions::literal_start(args[1]));
  if (condition.is_call("ilike")) {
    // Its pattern is bound in lower case.
    return between(typing::call("lower", {args[0]}, condition.span),
                   functions::literal_start(args[1]));
  }
  if (condition.kind != kEqual) return {};
  for (const size_t side : {0, 1}) {
    if (const ExprPtr text = text_cut_short(*args[side])) return between(text, args[1 - side]);
  }
  return {};
}

// The x of abs(x), which for an exact number is CASE WHEN x < 0 THEN -x ELSE x END. Neither x nor
// -x exceeds it.
ExprPtr operand_of_abs(const Expr& expr) {
  if (expr.is_call("abs")) return expr.args[0];
  if (expr.kind != kCase || expr.args.size() != 3) return nullptr;
  const ExprPtr& x = expr.args[2];
  const Expr& test = *expr.args[0];
  const bool tests_sign = test.kind == kLess && same_expr(*test.args[0], *x) &&
                          test.args[1]->is_literal() && x->type.storage() == Storage::kInteger &&
                          test.args[1]->value() == Value::integer(x->type, 0);
  return tests_sign && expr.args[1]->kind == kNegate && same_expr(*expr.args[1]->args[0], *x)
             ? x
             : nullptr;
}

// From `a - b <= limit`, a <= b + limit. If `negated`, from `a - b >= -limit`, b <= a + limit.
std::optional<Inequality> solve(const Expr& difference, bool negated, Scalar limit) {
  Type type = difference.type;
  std::vector<ExprPtr> operands = difference.args;
  if (difference.is_call("datediff")) {
    type = TypeId::kDayInterval;
    limit.integer *= calendar::kMicrosPerDay;
  }
  if (type == TypeId::kDayInterval && difference.kind == kCall) {
    const bool subtracts = difference.is_call("datediff") || difference.is_call("subtract_dates") ||
                           difference.is_call("subtract_timestamps");
    if (!subtracts) return std::nullopt;
    for (ExprPtr& time : operands) time = typing::cast(time, TypeId::kTimestamp, time->span);
  } else if (difference.kind != kSubtract || type == TypeId::kFloat ||
             type.precision() >= kMaxDecimalDigits - 1) {
    return std::nullopt;
  }
  // The difference of two doubles may have been rounded down to the limit.
  if (type.is_real()) limit.real = std::nextafter(limit.real, INFINITY);
  if (type.is_real() ? !std::isfinite(limit.real) : !type.range().contains(limit.integer)) {
    return std::nullopt;
  }
  if (negated) std::swap(operands[0], operands[1]);
  operands[1] =
      typing::operation(kAdd, {operands[1], make_literal({type, limit})}, difference.span);
  return as_inequality(*typing::operation(kLessEqual, std::move(operands), difference.span));
}

// Adds what the inequalities that limit a difference say about its operands.
void solve_differences(std::vector<Inequality>& inequalities) {
  const std::vector<Inequality> written = inequalities;
  const auto is_limit = [](const ExprPtr& x) { return x->is_literal() && !x->value().is_null(); };
  const auto add = [&](const Expr& difference, bool negated, const Scalar& limit) {
    if (const auto solved = solve(difference, negated, limit)) inequalities.push_back(*solved);
  };
  // NaN passes any lower limit, but no upper one.
  const auto may_be_nan = [&](const Expr& difference) {
    return difference.type.is_real() && std::ranges::none_of(written, [&](const Inequality& other) {
             return is_limit(other.large) && !std::isnan(other.large->value().as_real()) &&
                    same_expr(*other.small, difference);
           });
  };
  for (const auto& [small, large] : written) {
    if (is_limit(large)) {
      const ExprPtr within = operand_of_abs(*small);
      add(within ? *within : *small, false, large->value().scalar());
      if (within) add(*within, true, large->value().scalar());
    } else if (is_limit(small) && !large->type.is_text() && !may_be_nan(*large)) {
      const Value& least = small->value();
      add(*large, true,
          least.type().is_real() ? Scalar::of_real(-least.as_real())
                                 : Scalar::of_integer(-least.as_integer()));
    }
  }
}

bool may_fail_itself(const Expr& node, const Properties& input) {
  if (!can_fail(node)) return false;
  if (!node.is_arithmetic() && node.kind != kCast) return true;
  std::vector<ValueFacts> args;
  args.reserve(node.args.size());
  for (const ExprPtr& arg : node.args) args.push_back(input.of(*arg));
  const std::optional<Range> range = exact_range(node, args);
  return !range || !node.type.range().contains(*range);
}

// A bound is computed for every row, but only a pair of rows may raise an error. So where it would
// fail it takes the extreme that lets all pairs through. Null if its values do not fit a word.
ExprPtr as_bound(const ExprPtr& value, const Properties& input, bool is_large) {
  const Type type = value->type;
  if (type.storage() == Storage::kInteger && !kWordRange.contains(input.of(*value).range))
    return nullptr;
  std::vector<ExprPtr> failures;
  ExprPtr tried = transform(value, [&](const ExprPtr& node) -> ExprPtr {
    if (!can_fail(*node)) return nullptr;
    const auto attempt = std::make_shared<Expr>(*node);
    attempt->null_on_error = true;
    if (!may_fail_itself(*node, input)) return attempt;
    std::vector<ExprPtr> signs = {make_condition(kIsNull, {attempt})};
    for (const ExprPtr& arg : node->args) {
      const bool nulls_pass = node->kind != kCall || !node->function().takes_nulls;
      if (nulls_pass && input.of(*arg).nullable) signs.push_back(make_condition(kIsNotNull, {arg}));
    }
    failures.push_back(make_and(std::move(signs)));
    return attempt;
  });
  if (failures.empty()) return tried;
  if (type.is_text()) return nullptr;
  const Range range = type.is_real() ? kWordRange : ranges::clamp(type.range(), kWordRange);
  const Value extreme = type.is_real() ? Value::real(type, is_large ? NAN : -INFINITY)
                                       : Value::integer(type, is_large ? range.max : range.min);
  return make_expr(kCase, type,
                   {rewrites::make_or(std::move(failures)), make_literal(extreme), tried},
                   value->span);
}

}  // namespace

Bounds find_bounds(std::span<const ExprPtr> conjuncts, const logical::ColumnSet& probe_columns,
                   const Properties& probe, const Properties& build) {
  std::vector<Inequality> inequalities;
  for (const ExprPtr& conjunct : conjuncts) {
    if (const auto inequality = as_inequality(*conjunct)) inequalities.push_back(*inequality);
    inequalities.insert_range(inequalities.begin(), bounds_by_prefix(*conjunct));
  }
  solve_differences(inequalities);

  Bounds bounds;
  for (const auto& [small, large] : inequalities) {
    const auto sides =
        logical::split_equality(*make_condition(kEqual, {small, large}), probe_columns);
    if (!sides) continue;
    const bool build_is_large = sides->right == large;
    std::optional<Bound>& bound = build_is_large ? bounds.upper : bounds.lower;
    if (bound) continue;
    Bound found{as_bound(sides->left, probe, !build_is_large),
                as_bound(sides->right, build, build_is_large)};
    if (found.probe && found.build) bound = std::move(found);
  }
  return bounds;
}

}  // namespace sqlc::physical
