#pragma once

#include "frontend/logical/query.h"

namespace sqlc::rewrites {

// Drops the columns that nothing reads, and the operators that only compute such columns.
void prune_columns(logical::Query& query);

}  // namespace sqlc::rewrites
