#pragma once

#include "frontend/logical/query.h"

// Each leaves a node alone that is not of its form, or whose join has few pairs.
namespace sqlc::summaries {

// For a semi, anti or mark join.
void summarize_existence(logical::NodePtr& node, logical::Query& query);
// For an aggregation of a join.
void summarize_groups(logical::NodePtr& node, logical::Query& query, bool uses_facts);
// For a filter on the ranks of a join's rows.
void join_only_first_matches(logical::NodePtr& node, logical::Query& query);

}  // namespace sqlc::summaries
