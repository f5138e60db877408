#pragma once

#include <absl/container/flat_hash_set.h>

#include "frontend/logical/plan.h"

namespace sqlc {

// The columns whose values become keys of an aggregation, of a window's partitions, or of a join
// with the same column of the same table.
absl::flat_hash_set<ColumnId> grouped_columns(const logical::Node& root);

}  // namespace sqlc
