#pragma once

#include "frontend/logical/query.h"

namespace sqlc {

// Where each round of a recursion joins its rows with the same input, builds that input's table
// once, so that a round takes time only for its own rows.
void build_once_for_all_rounds(logical::Query& query);

}  // namespace sqlc
