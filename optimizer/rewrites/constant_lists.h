#pragma once

#include "frontend/logical/query.h"

namespace sqlc {

// Where a filter has many alternatives that differ only in their constants, as `(a, b) IN (...)`
// and a chain of BETWEENs do, joins the rows with a table of those constants.
void join_constant_lists(logical::Query& query);

}  // namespace sqlc
