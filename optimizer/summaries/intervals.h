#pragma once

#include <optional>

#include "optimizer/summaries/calls.h"
#include "optimizer/summaries/sides.h"

namespace sqlc::summaries {

// A join of the intervals of one input with the points of the other that they hold, as by
// `i.start <= o.t AND o.t < i.end` or `i.t BETWEEN o.start AND o.end`.
class Intervals {
 public:
  static std::optional<Intervals> of(const JoinTerms& terms);

  // Of the pairs with equal keys, the share that match. Nothing if the intervals have no sample.
  std::optional<double> estimated_share(const Sides& sides) const;

  // Whether its result over some rows can be taken exactly from that over more.
  static bool can_subtract(const AggregateCall& call);
  // Each outer row once, with the results of such calls. Two sweeps find them: the totals of the
  // inner rows that are low enough, less those of the rows that are too low.
  NodePtr plan(const Sides& sides, const Calls& calls, Query& query) const;

 private:
  Intervals(JoinTerms terms, JoinTerms::Bounds bounds);

  JoinTerms terms_;
  Comparison low_enough_;
  Comparison high_enough_;
  bool are_inner_;  // The intervals are the inner rows, and the points the outer.
  ExprPtr start_;
  ExprPtr end_;
};

}  // namespace sqlc::summaries
