#pragma once

#include <optional>
#include <vector>

#include "optimizer/summaries/join_terms.h"

// What the kinds of summary share.
namespace sqlc::summaries {

// A join, seen from one of its inputs.
struct Sides {
  NodePtr& outer;
  NodePtr& inner;
  ColumnSet outer_columns;
  std::optional<JoinTerms> terms;

  Sides(Node& join, size_t outer_input)
      : outer(join.inputs[outer_input]),
        inner(join.inputs[1 - outer_input]),
        outer_columns(output_set(*outer)),
        terms(JoinTerms::of(join.as<Join>()->conjuncts, outer_columns)) {}

  bool is_outer(ColumnId column) const { return outer_columns.contains(column); }
};

// Whether the node is a join that no hint governs, and `share` of whose pairs take longer to try
// than its rows take to sort.
bool has_many_pairs(const Node& node, double share = 1);
// Whether the join returns the matches of each row of that input, and no other inner rows.
bool can_be_outer(JoinType type, size_t input);
NodePtr& below_maps(NodePtr& node);
// Tells the operators from `top` down to `bottom` that this one has shrunk.
void limit_estimates(Node& top, const Node& bottom);

// Returns the new call's result.
ExprPtr add_call(std::vector<AggregateCall>& calls, AggregateKind kind, std::vector<ExprPtr> args,
                 ColumnTable& columns);
// Gives the calls new result columns, and returns those.
std::vector<ExprPtr> renew_results(std::vector<AggregateCall>& calls, ColumnTable& columns);
ExprPtr is_positive(const ExprPtr& count);
// Whether some row passes the test, as a condition on calls that this adds.
ExprPtr test_extremes(const Comparison& test, std::vector<AggregateCall>& calls,
                      ColumnTable& columns);

// Groups the inner rows by the join's keys as well, and makes the join match those groups by the
// keys and by the conditions on one input.
void group_by_keys(Node& join, const Sides& sides, Aggregate groups,
                   std::vector<Assignment> computed, ColumnTable& columns);

}  // namespace sqlc::summaries
