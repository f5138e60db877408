#pragma once

#include <vector>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {

// If a conjunct above a join only asks whether the left row has a match, makes the join a semi or
// an anti join and returns true. `constants` receives the columns that it then no longer returns.
bool absorb_match_test(Node& join, const Expr& conjunct, const ColumnSet& right_columns,
                       const ColumnTable& columns, bool uses_facts,
                       std::vector<Assignment>& constants);

}  // namespace sqlc::rewrites
