#pragma once

#include <optional>
#include <utility>

#include "optimizer/summaries/calls.h"
#include "optimizer/summaries/join_terms.h"

namespace sqlc::summaries {

// Aggregates the matches of each outer row without pairing rows. Both inputs are sorted together,
// so that a row's matches come just before it, and a window keeps running totals. In effect,
// `(SELECT sum(x) FROM i WHERE i.k = o.k AND i.t <= o.t)` becomes
//
//   SELECT sum(x) FILTER (WHERE is_match)
//            OVER (PARTITION BY k ORDER BY t, is_match DESC ROWS UNBOUNDED PRECEDING)
//   FROM (SELECT k, t, x, TRUE AS is_match FROM i UNION ALL SELECT k, t, NULL, FALSE FROM o)
//   QUALIFY NOT is_match
class Sweep {
 public:
  // It takes keys, conditions on one input, and either one inequality, or two that keep an inner
  // value within constant distances of an outer one.
  static std::optional<Sweep> of(JoinTerms terms);

  // With `end` in place of the inequalities and differences of `terms`.
  static Sweep along(const Comparison& end, JoinTerms terms);

  // The inequality that says where an outer row's matches end.
  const Inequality& end() const { return terms_.inequalities.front(); }

  // Each outer row once, with the results of the calls, which read the inner columns.
  NodePtr plan(NodePtr outer, NodePtr inner, const Calls& calls, Query& query) const;
  // The same, for an inner input that is needed again.
  NodePtr plan_on_copy(NodePtr outer, const Node& inner, const Calls& calls, Query& query) const;

 private:
  class MergedRows;

  Sweep(JoinTerms terms, std::optional<Comparison> start)
      : terms_(std::move(terms)), start_(std::move(start)) {}

  std::vector<ExprPtr> inner_can_match() const;
  ExprPtr if_outer_can_match(const ExprPtr& value) const;
  Window sort_together(MergedRows& rows) const;
  WindowFrame frame_of_matches(MergedRows& rows) const;

  JoinTerms terms_;                  // With `end()` as their only inequality.
  std::optional<Comparison> start_;  // Where the matches start. It is not strict.
};

}  // namespace sqlc::summaries
