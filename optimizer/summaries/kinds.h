#pragma once

#include "frontend/logical/query.h"
#include "optimizer/rewrites/failures.h"

// The kinds of summary, each in the file of its name. They leave a node alone that is not of their
// form, or whose join has few pairs.
namespace sqlc::summaries {

// For a semi, anti or mark join.
void summarize_existence(logical::NodePtr& node, logical::Query& query);
// For an aggregation of a join.
void summarize_aggregates(logical::NodePtr& node, logical::Query& query,
                          const rewrites::Failures& failures, bool uses_facts);
// For a filter on the ranks of a join's rows.
void summarize_first_matches(logical::NodePtr& node, logical::Query& query);

}  // namespace sqlc::summaries
