#pragma once

#include <optional>
#include <vector>

#include "optimizer/summaries/join_terms.h"

// The join that a summary replaces.
namespace sqlc::summaries {

// A join, seen from one of its inputs.
struct Sides {
  NodePtr& outer;
  NodePtr& inner;
  ColumnSet outer_columns;
  ColumnSet inner_columns;
  std::optional<JoinTerms> terms;

  Sides(Node& join, size_t outer_input);
};

// Whether the node is a join that no hint governs, and `share` of whose pairs take longer to try
// than its rows take to sort.
bool has_many_pairs(const Node& node, double share = 1);
// Whether the join returns the matches of each row of that input, and no other inner rows.
bool can_be_outer(JoinType type, size_t input);

NodePtr& below_maps(NodePtr& node);
// Tells the operators from `top` down to `bottom` that the latter has shrunk.
void limit_estimates(Node& top, const Node& bottom);

// Replaces the inner rows by `groups` of them, to whose keys it adds those of the join. `computed`
// gives the columns that `groups` needs. The join keeps its keys and its conditions on one input,
// and loses its other terms.
void group_inner_by_keys(Node& join, const Sides& sides, Aggregate groups,
                         std::vector<Assignment> computed, ColumnTable& columns);

}  // namespace sqlc::summaries
