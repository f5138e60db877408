#pragma once

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"

namespace sqlc {

// Gives keys to the large joins that have only an OR of equalities, which would otherwise try every
// pair of rows. It needs the estimates of the join search.
void key_or_joins(logical::Query& query, const Settings& settings);

}  // namespace sqlc
