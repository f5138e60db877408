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
  // Whether it may run on more rows than it was written for, or more often.
  bool is_harmless(const ExprPtr& expr) const;

  // Whether it equates expressions over columns of different origin, as a join key does.
  bool links_inputs(const Expr& condition) const;

 private:
  struct Origin {
    uint32_t node = 0;
    const Column* stored = nullptr;
    // For the result of a plain aggregate of one argument.
    AggregateKind aggregate{};
    ExprPtr argument;
  };
  Origin origin_of(ColumnId column) const;
  bool is_mean(const Expr& expr) const;

  std::vector<Origin> origins_;  // By ColumnId.
};

// Whether it is deterministic, and can fail only by a sum or a product that exceeds its type.
bool is_harmless_but_for_overflow(const Expr& expr);

// The expression with NULL in place of each failure.
ExprPtr without_failures(const ExprPtr& expr);

}  // namespace sqlc::rewrites
