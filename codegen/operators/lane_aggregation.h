#pragma once

#include "codegen/operators/accumulators.h"
#include "codegen/operators/produce.h"
#include "codegen/rows/keys.h"

namespace sqlc::codegen {

// Aggregates a masked morsel of the node's scan a column at a time, and adds each group's totals
// to the slot that `group_at` gives.
void aggregate_in_lanes(Pipeline& b, const Node& node, const KeyPacking& packing,
                        const GroupStates& states,
                        absl::FunctionRef<Address(Val<uint64_t> slot)> group_at);

}  // namespace sqlc::codegen
