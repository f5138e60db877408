#pragma once

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"

namespace sqlc {

// Keeps a large `x IN (SELECT y ...)` whose NULL must be told from FALSE from trying many pairs, as
// it would if it is correlated or has several columns. It needs the estimates of the join search.
void key_correlated_in(logical::Query& query, const Settings& settings);

}  // namespace sqlc
