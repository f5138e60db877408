#include <algorithm>
#include <optional>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/restriction.h"
#include "optimizer/rewrites/simplify.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

// Since values have one total order, NaN included, each comparison has an exact opposite.
std::optional<ExprKind> opposite(ExprKind kind) {
  using enum ExprKind;
  constexpr std::pair<ExprKind, ExprKind> kOpposites[] = {{kEqual, kNotEqual},
                                                          {kLess, kGreaterEqual},
                                                          {kGreater, kLessEqual},
                                                          {kIsNull, kIsNotNull},
                                                          {kAnd, kOr}};
  for (const auto& [one, other] : kOpposites) {
    if (kind == one) return other;
    if (kind == other) return one;
  }
  return std::nullopt;
}

ExprPtr simplified(const ExprPtr& expr) {
  ExprPtr simpler = simplify_logic(*expr);
  return simpler ? simpler : expr;
}

// NOT of `operand`, if that can be said without a NOT on top.
ExprPtr negate(const Expr& operand) {
  if (operand.kind == ExprKind::kNot) return operand.args[0];
  const std::optional<ExprKind> kind = opposite(operand.kind);
  if (!kind) return nullptr;
  std::vector<ExprPtr> args = operand.args;
  if (*kind == ExprKind::kAnd || *kind == ExprKind::kOr) {
    for (ExprPtr& arg : args) arg = simplified(make_condition(ExprKind::kNot, {arg}));
  }
  return simplified(make_expr(*kind, TypeId::kBoolean, std::move(args), operand.span));
}

// `x = 1 OR y OR x IN (2, 3)` becomes `x IN (1, 2, 3) OR y`.
void merge_equalities(std::vector<ExprPtr>& operands) {
  struct Alternatives {
    size_t position;
    std::vector<Value> values;
    bool merged = false;
  };
  absl::flat_hash_map<ExprPtr, Alternatives, ByStructure, ByStructure> by_subject;
  std::vector<ExprPtr> kept;
  for (ExprPtr& operand : operands) {
    const auto restriction = Restriction::of(*operand);
    if (restriction && restriction->lists_values() && is_deterministic(*restriction->subject)) {
      const auto [entry, is_first] = by_subject.try_emplace(restriction->subject, kept.size());
      entry->second.values.append_range(restriction->values);
      entry->second.merged = !is_first;
      if (!is_first) continue;
    }
    kept.push_back(std::move(operand));
  }
  for (auto& [subject, alternatives] : by_subject) {
    ExprPtr& first = kept[alternatives.position];
    if (alternatives.merged)
      first = make_in_list(subject, std::move(alternatives.values), first->span);
  }
  operands = std::move(kept);
}

// `(a AND b) OR (a AND c)` becomes `a AND (b OR c)`. A conjunct that can fail stays behind those
// that guard it.
ExprPtr factor_common_conjuncts(const std::vector<ExprPtr>& operands) {
  std::vector<ExprPtr> common = conjuncts_of(operands.front());
  for (size_t i = 1; i < operands.size() && !common.empty(); ++i) {
    const std::vector<ExprPtr> conjuncts = conjuncts_of(operands[i]);
    const ExprSet present(conjuncts.begin(), conjuncts.end());
    std::erase_if(common, [&](const ExprPtr& conjunct) { return !present.contains(conjunct); });
  }
  std::erase_if(common,
                [](const ExprPtr& expr) { return can_fail(*expr) || !is_deterministic(*expr); });
  if (common.empty()) return nullptr;

  const ExprSet factored(common.begin(), common.end());
  std::vector<ExprPtr> remainders;
  for (const ExprPtr& operand : operands) {
    std::vector<ExprPtr> conjuncts = conjuncts_of(operand);
    std::erase_if(conjuncts, [&](const ExprPtr& conjunct) { return factored.contains(conjunct); });
    remainders.push_back(make_and(std::move(conjuncts)));
  }
  common.push_back(simplified(make_or(std::move(remainders))));
  return simplified(make_and(std::move(common)));
}

ExprPtr simplify_connective(const Expr& expr) {
  const bool is_or = expr.kind == ExprKind::kOr;
  std::vector<ExprPtr> operands;
  for (const ExprPtr& arg : expr.args) {
    if (arg->kind == expr.kind) {
      operands.append_range(arg->args);
    } else if (!arg->is_literal() || arg->value().is_null()) {
      operands.push_back(arg);
    } else if (is_true(*arg) == is_or) {
      return arg;
    }
  }
  remove_repeats(operands);
  if (is_or) merge_equalities(operands);
  if (operands.empty()) return make_boolean(!is_or);
  if (operands.size() == 1) return operands.front();
  if (ExprPtr factored = is_or ? factor_common_conjuncts(operands) : nullptr) return factored;
  return operands == expr.args ? nullptr : with_args(expr, std::move(operands));
}

}  // namespace

ExprPtr simplify_logic(const Expr& expr) {
  if (expr.kind == ExprKind::kNot) return negate(*expr.args[0]);
  if (expr.kind == ExprKind::kAnd || expr.kind == ExprKind::kOr) return simplify_connective(expr);
  return nullptr;
}

}  // namespace sqlc::rewrites
