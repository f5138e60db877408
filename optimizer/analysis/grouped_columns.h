#pragma once

#include <absl/container/flat_hash_set.h>

#include "frontend/logical/plan.h"

namespace sqlc {

// The columns whose values become keys of an aggregation, or of a window's partitions.
absl::flat_hash_set<ColumnId> grouped_columns(const logical::Node& root);

}  // namespace sqlc
