#pragma once

#include "optimizer/distributed/stage_builder.h"
#include "runtime/base/settings.h"

namespace sqlc::distributed {

// Decides where the rows of an optimised logical plan must move between `cluster_nodes` tasks, and
// cuts it there. It takes the query's operators, and adds to its columns.
StagedPlan cut_into_stages(logical::Query& query, const Settings& settings, IsFiles is_files);

}  // namespace sqlc::distributed
