#pragma once

#include <vector>

#include "optimizer/summaries/join_terms.h"

// The aggregate calls that make up a summary, and the expressions that read their results.
namespace sqlc::summaries {

using Calls = std::vector<AggregateCall>;

// Adds a count, a minimum or a maximum, and returns its result.
ExprPtr add_call(Calls& calls, AggregateKind kind, std::vector<ExprPtr> args, ColumnTable& columns);
// Gives the calls new result columns, so that they can be planned once more, and returns those.
std::vector<ExprPtr> renew_results(Calls& calls, ColumnTable& columns);
ExprPtr is_positive(const ExprPtr& count);
// Whether some inner row passes the test, as a condition on calls that this adds: `i.t < o.t` gives
// `min(i.t) < o.t`, and `<>` asks both extremes.
ExprPtr test_extremes(const Comparison& test, Calls& calls, ColumnTable& columns);

}  // namespace sqlc::summaries
