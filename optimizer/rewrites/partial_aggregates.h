#pragma once

#include <vector>

#include "frontend/logical/query.h"
#include "optimizer/rewrites/failures.h"

// Aggregating in two steps: over parts of each group, and then over the results of those.
namespace sqlc::rewrites {

// Whether its result follows from its results over the parts of a group, none of them empty.
bool can_merge_parts(const logical::AggregateCall& call);
// The same, if parts may be empty.
bool can_merge_any_parts(const logical::AggregateCall& call);
// Whether it can take in rows that a join would have dropped, without failing on them.
bool may_see_unmatched_rows(const logical::AggregateCall& call, const Failures& failures);

// Returns the call for the parts, and makes `call` merge its results.
logical::AggregateCall split_in_two(logical::AggregateCall& call, logical::ColumnTable& columns);

// The rows that bring partial results to an aggregation.
struct PartialRows {
  bool padded = false;    // One with NULLs for results stands for a row that an outer join padded.
  bool complete = false;  // Each group gets one, so the calls need no partial form.
};

// Returns the calls for the parts, and makes the Aggregate `node` combine their results.
std::vector<logical::AggregateCall> split_off_calls(logical::Node& node, PartialRows rows,
                                                    logical::ColumnTable& columns);

}  // namespace sqlc::rewrites
