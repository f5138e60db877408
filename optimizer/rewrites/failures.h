#pragma once

#include <cstdint>
#include <vector>

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"

namespace sqlc::rewrites {

// Tells which expressions of a plan can fail. It knows more than their types do: arithmetic on a
// resident column stays within what that column's range allows, wherever in the plan it runs,
// and the division of an average always succeeds.
class Failures {
 public:
  Failures(const logical::Query& query, const Settings& settings);

  bool possible(const ExprPtr& expr) const;
  // In the operator's own expressions.
  bool possible(const logical::Node& node) const;
  // In a sum of its values that has all 38 digits to grow into.
  bool possible_in_sum(const ExprPtr& value) const;
  // Whether it may run on more rows than it was written for, or more often.
  bool is_harmless(const ExprPtr& expr) const;

  // Whether it equates expressions over columns of different origin, as a join key does.
  bool links_inputs(const Expr& condition) const;

 private:
  struct Origin {
    uint32_t node = 0;
    const Column* stored = nullptr;
    // For the result of an aggregate of one argument, without DISTINCT.
    AggregateKind aggregate{};
    ExprPtr argument;
    bool is_filtered = false;
  };
  Origin origin_of(ColumnId column) const;
  bool is_mean(const Expr& expr) const;

  std::vector<Origin> origins_;  // By ColumnId.
};

// Whether it is deterministic, and can fail only by a sum or a product that exceeds its type. Like
// a join's key, such a bound as `t - 7` may be computed for each row of its input.
bool is_harmless_but_for_overflow(const Expr& expr);

// The expression with NULL in place of each failure.
ExprPtr without_failures(const ExprPtr& expr);
// A condition that cannot fail, and that holds at least wherever the expression does fail.
ExprPtr may_fail_here(const ExprPtr& expr);

}  // namespace sqlc::rewrites
