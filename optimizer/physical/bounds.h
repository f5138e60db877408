#pragma once

#include <optional>
#include <span>

#include "optimizer/analysis/columns.h"
#include "optimizer/facts/properties.h"

namespace sqlc::physical {

// Two expressions of one type, each over one input of a join. Neither can fail.
struct Bound {
  ExprPtr probe;
  ExprPtr build;
};

// What a join's conditions imply for every pair that they accept.
struct Bounds {
  std::optional<Bound> lower;  // build <= probe
  std::optional<Bound> upper;  // build >= probe
};

// Finds them in inequalities, in bands such as `abs(a.x - b.x) < 5`, and in tests for a prefix.
Bounds find_bounds(std::span<const ExprPtr> conjuncts, const logical::ColumnSet& probe_columns,
                   const Properties& probe, const Properties& build);

}  // namespace sqlc::physical
