#pragma once

#include <optional>
#include <vector>

#include "optimizer/summaries/join_terms.h"

namespace sqlc::summaries {

// Aggregates the matches of each outer row without pairing rows. Both inputs are sorted together,
// so that a row's matches come just before it, and a window keeps running totals.
class Sweep {
 public:
  // It takes keys, conditions on one input, and either one inequality, or two that keep an inner
  // value within constant distances of an outer one.
  static std::optional<Sweep> of(JoinTerms terms);

  // With one inequality in place of all that `terms` has, and of its differences.
  static Sweep along(const Comparison& end, JoinTerms terms);

  const JoinTerms& terms() const { return terms_; }

  // Each outer row once, with the results of the calls, which read the inner columns.
  NodePtr plan(NodePtr outer, NodePtr inner, std::span<const AggregateCall> calls,
               Query& query) const;
  // The same, for an inner input that is needed again.
  NodePtr plan_on_copy(NodePtr outer, const Node& inner, std::span<const AggregateCall> calls,
                       Query& query) const;

 private:
  Sweep(JoinTerms terms, std::optional<Comparison> start)
      : terms_(std::move(terms)), start_(std::move(start)) {}

  JoinTerms terms_;                  // With only the inequality that says where the matches end.
  std::optional<Comparison> start_;  // The other, which is not strict.
};

}  // namespace sqlc::summaries
