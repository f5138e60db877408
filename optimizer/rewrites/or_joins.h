#pragma once

#include "frontend/logical/query.h"

namespace sqlc {

// Gives keys to the joins on an OR of equalities that would otherwise try many pairs of rows,
// because they have no other keys or only weak ones. It needs the estimates of the join search.
void key_or_joins(logical::Query& query);

}  // namespace sqlc
