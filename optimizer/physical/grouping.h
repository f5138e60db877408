#pragma once

#include "optimizer/physical/subplan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Drops the keys that others determine, and chooses kSingle, kOrdered or else kHash.
void plan_grouping(Aggregate& aggregate, Subplan& input, const ColumnList& required,
                   const Settings& settings);

// For the input of a LIMIT: if that is a DISTINCT, any so many of its groups will do.
void stop_at_enough_groups(Node& node, uint64_t groups);

// Turns kHash into kArray where that pays, and decides on prefetching. Runtime filters must be in
// place.
void choose_group_table(Aggregate& aggregate, const Node& node, const Settings& settings);

// Whether the call stands for a key that the others determine.
bool is_dependent_key(const logical::AggregateCall& call);

}  // namespace sqlc::physical
