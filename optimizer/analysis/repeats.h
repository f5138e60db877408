#pragma once

#include <absl/container/flat_hash_set.h>

#include "frontend/logical/plan.h"

namespace sqlc::logical {

// Whether the operator's own expressions give the same values each time that they are computed.
bool is_repeatable(const Node& node);

// The joins whose rows count only as a set: the result is the same however often each comes. That
// is so below DISTINCT, min and max, and in the subquery of IN and EXISTS.
absl::flat_hash_set<const Node*> joins_read_as_sets(const Node& root);

}  // namespace sqlc::logical
