#pragma once

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"

namespace sqlc {

// Every rewrite that needs no estimate. Afterwards no join is dependent, no aggregate is DISTINCT,
// outer joins are simplified, conditions stand as low as they can, and unused columns are gone.
// Block and Relation markers stay, and so do the joins of a block that has markers.
void rewrite(logical::Query& query, const Settings& settings);

// Those that pay only for many rows, and so follow the join search. They may leave unused columns.
void rewrite_by_estimates(logical::Query& query, const Settings& settings);

}  // namespace sqlc
