#pragma once

#include <string>

#include "optimizer/distributed/stages.h"
#include "optimizer/explain/explain.h"

namespace sqlc::distributed {

// Names the computed columns that a stage sends after their expressions: in its plan, and in the
// table of `columns` that later stages are planned with.
void name_sent_columns(physical::Plan& plan, logical::ColumnTable& columns);

// The text of a stage's plan. Stages are numbered from 1 there.
std::string explain_stage(PlannedQuery planned, const Stage& stage, const StagedPlan& whole,
                          ExplainStyle style);

}  // namespace sqlc::distributed
