#pragma once

#include <vector>

#include "frontend/logical/query.h"

namespace sqlc::rewrites {

// The rows that bring partial results to an aggregation.
struct PartialRows {
  bool padded = false;    // One with NULLs for results stands for a row that an outer join padded.
  bool complete = false;  // Each group gets one, so the calls need no partial form.
};

// Returns the calls for the parts, and makes the Aggregate `node` combine their results.
std::vector<logical::AggregateCall> split_off_calls(logical::Node& node, PartialRows rows,
                                                    logical::ColumnTable& columns);

}  // namespace sqlc::rewrites
