#pragma once

#include <optional>
#include <span>

#include "optimizer/summaries/sides.h"

namespace sqlc::summaries {

// A join of the intervals of one input with the points of the other that they hold.
class Intervals {
 public:
  static std::optional<Intervals> of(const JoinTerms& terms);

  // Of the pairs with equal keys, how many match. Nothing if the intervals have no sample.
  std::optional<double> estimated_share(const Sides& sides) const;

  static bool can_subtract(const AggregateCall& call);
  // Each outer row once, with the results of such calls. Two sweeps find them: the totals of the
  // inner rows that are low enough, less those of the rows that are too low.
  NodePtr plan(const Sides& sides, std::span<const AggregateCall> calls, Query& query) const;

 private:
  Intervals(JoinTerms terms, Comparison low_enough, Comparison high_enough);

  JoinTerms terms_;
  Comparison low_enough_;
  Comparison high_enough_;
  bool are_inner_;
  ExprPtr start_;
  ExprPtr end_;
};

}  // namespace sqlc::summaries
