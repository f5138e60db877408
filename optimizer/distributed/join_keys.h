#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"

namespace sqlc::distributed {

// A scan that is to drop the rows whose value is not among a join's build keys, before they move.
struct FilterTarget {
  ColumnId scanned;
  // These are estimates.
  double keys;
  double saved_bytes;
};

// The equalities that joins take as keys, each with the runtime filters that travel between nodes.
using JoinKeys = absl::flat_hash_map<ExprPtr, std::vector<FilterTarget>>;

// Those of the plan that EXPLAIN shows for the query under these settings.
JoinKeys find_join_keys(const logical::Query& query, Settings settings);

}  // namespace sqlc::distributed
