#pragma once

#include <span>

#include "codegen/values/row.h"

namespace sqlc::codegen {

SqlVal evaluate(Pipeline& b, const Expr& expr, const Row& row);
// For a row of vectors, and an expression that the planner has admitted to vector lanes.
SqlVal evaluate_without_branches(Pipeline& b, const Expr& expr, const Row& row);

// Goes on only if all are true, testing them in order.
void require_all(Pipeline& b, std::span<const ExprPtr> conjuncts, const Row& row, Label otherwise);

SqlVal load_parameter(Pipeline& b, const ExprPtr& parameter);

// Like require_all, but it branches only around a conjunct that is costly or can fail.
Val<bool> all_hold(Pipeline& b, std::span<const ExprPtr> conjuncts, const Row& row);

}  // namespace sqlc::codegen
