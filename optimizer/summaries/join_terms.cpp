#include "optimizer/summaries/join_terms.h"

#include <algorithm>

#include "optimizer/rewrites/failures.h"

namespace sqlc::summaries {
namespace {

constexpr size_t kMostTieBreakers = 8;

// Empty if the condition is no inequality. An OR must have one strict comparison, whose operands
// all its other branches equate. What is left of those must be an inequality again.
Inequality as_inequality(const ExprPtr& condition, const ColumnSet& outer) {
  if (condition->kind != ExprKind::kOr) {
    const auto only = Comparison::of(*condition, outer);
    return only && (only->wants_small() || only->wants_large()) ? Inequality{*only} : Inequality{};
  }
  if (condition->args.size() > kMostTieBreakers) return {};
  std::vector<ExprPtr> ties = condition->args;
  const auto decisive = std::ranges::find_if(ties, [&](const ExprPtr& branch) {
    return Comparison::of(*branch, outer).transform(&Comparison::is_strict).value_or(false);
  });
  if (decisive == ties.end()) return {};
  const Comparison first = Comparison::of(**decisive, outer).value();
  ties.erase(decisive);

  const auto is_tie = [&](const ExprPtr& conjunct) {
    const auto found = Comparison::of(*conjunct, outer);
    return found && found->kind == ExprKind::kEqual && same_expr(*found->inner, *first.inner) &&
           same_expr(*found->outer, *first.outer);
  };
  for (ExprPtr& branch : ties) {
    std::vector<ExprPtr> conjuncts = conjuncts_of(branch);
    if (std::erase_if(conjuncts, is_tie) == 0) return {};
    branch = make_and(std::move(conjuncts));
  }
  Inequality steps = as_inequality(make_or(std::move(ties)), outer);
  if (!steps.empty()) steps.insert(steps.begin(), first);
  return steps;
}

}  // namespace

std::optional<Comparison> Comparison::of(const Expr& condition, const ColumnSet& outer_columns) {
  if (!condition.is_comparison()) return std::nullopt;
  // Its operands are told apart as those of an equality are.
  const auto sides =
      split_equality(*make_condition(ExprKind::kEqual, condition.args), outer_columns);
  if (!sides) return std::nullopt;
  const bool inner_is_first = sides->right == condition.args[0];
  return Comparison{inner_is_first ? condition.kind : mirrored(condition.kind), sides->right,
                    sides->left};
}

std::optional<JoinTerms> JoinTerms::of(std::span<const ExprPtr> conjuncts,
                                       const ColumnSet& outer_columns) {
  JoinTerms terms;
  for (const ExprPtr& conjunct : conjuncts) {
    if (!is_harmless_but_for_overflow(*conjunct)) return std::nullopt;
    if (reads_only(*conjunct, outer_columns)) {
      terms.on_outer.push_back(conjunct);
    } else if (!reads_any(*conjunct, outer_columns)) {
      terms.on_inner.push_back(conjunct);
    } else if (Inequality steps = as_inequality(conjunct, outer_columns); !steps.empty()) {
      terms.inequalities.push_back(std::move(steps));
    } else if (const auto other = Comparison::of(*conjunct, outer_columns)) {
      (other->kind == ExprKind::kNotEqual ? terms.differences : terms.keys).push_back(*other);
    } else {
      return std::nullopt;
    }
  }
  return terms;
}

std::optional<Comparison> JoinTerms::take_simple_test() {
  if (!differences.empty()) {
    const Comparison test = differences.back();
    differences.pop_back();
    return test;
  }
  const auto simple = std::ranges::find(inequalities, 1U, &Inequality::size);
  if (simple == inequalities.end()) return std::nullopt;
  const Comparison test = simple->front();
  inequalities.erase(simple);
  return test;
}

std::optional<JoinTerms::Bounds> JoinTerms::two_bounds() const {
  if (!differences.empty() || inequalities.size() != 2 || inequalities[0].size() > 1 ||
      inequalities[1].size() > 1) {
    return std::nullopt;
  }
  const Comparison& one = inequalities[0][0];
  const Comparison& other = inequalities[1][0];
  if (one.wants_small() == other.wants_small()) return std::nullopt;
  return one.wants_small() ? Bounds{one, other} : Bounds{other, one};
}

}  // namespace sqlc::summaries
