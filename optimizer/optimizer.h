#pragma once

#include <string>

#include "frontend/logical/query.h"
#include "optimizer/physical/planned_query.h"
#include "runtime/base/settings.h"

namespace sqlc {

// The data on which a plan must be right, and should be fast.
enum class PlanFor : uint8_t { kDataAtHand, kAnyData };

// Resolves hints, rewrites, orders joins, and makes the physical choices.
PlannedQuery optimize(logical::Query query, const Settings& settings,
                      PlanFor data = PlanFor::kDataAtHand);

}  // namespace sqlc
