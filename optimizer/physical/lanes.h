#pragma once

#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Has the node, an aggregation into few slots, total its scan's dense morsels in vector lanes, if
// all its calls allow that.
void choose_lanes(Aggregate& aggregate, const Node& node, const Settings& settings);

}  // namespace sqlc::physical
