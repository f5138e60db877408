#pragma once

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"

namespace sqlc {

// Where a join has many more pairs than rows, and only a summary of each row's matches is wanted,
// finds that summary without the pairs. It needs the estimates of the join search.
void summarize_matches(logical::Query& query, const Settings& settings);

}  // namespace sqlc
