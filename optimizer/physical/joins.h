#pragma once

#include "optimizer/analysis/columns.h"
#include "optimizer/physical/lookups.h"
#include "optimizer/physical/subplan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Finds the join's keys, and chooses its distribution and its table.
Subplan plan_join(const logical::Join& join, Subplan probe, Subplan build, double estimated_rows,
                  const ColumnList& required, logical::ColumnTable& columns, Tabulator& tabulator,
                  const Settings& settings);

// A key is computed for every row of its input, so the join's earlier conditions on that input must
// go on protecting it. The rows that they reject get NULL, and cannot match in any case.
ExprPtr guarded_key(const ExprPtr& key, std::span<const ExprPtr> earlier,
                    const logical::ColumnSet& input);

// Whether the key is one that bitmaps and runtime filters can hold.
bool is_word_key(const JoinKey& key, const Node& build);

// Decides whether probes prefetch. The build side's runtime filters must be in place.
void choose_prefetch(Join& join, const Node& build, const Settings& settings);

}  // namespace sqlc::physical
