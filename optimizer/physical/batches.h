#pragma once

#include <vector>

#include "frontend/logical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Waiting copies a row, so a wider one does not. That also bounds the stages of a pipeline.
inline constexpr size_t kMostBatchedColumns = 32;

// Whether this is a call that should wait for more rows, and be computed with theirs. Only the
// value of an assignment can.
bool is_batched(const Expr& expr, double rows, const Settings& settings);

// Replaces such calls by new columns, where `expr` computes them for every row, and returns their
// assignments, innermost first.
std::vector<logical::Assignment> split_off_batches(ExprPtr& expr, double rows,
                                                   const Settings& settings,
                                                   logical::ColumnTable& columns);

}  // namespace sqlc::physical
