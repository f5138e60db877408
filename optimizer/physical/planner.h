#pragma once

#include "frontend/logical/query.h"
#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Whether a plan may also rest on what files claim of their contents.
enum class Trust : uint8_t { kFacts, kClaims };

// Makes the physical choices for a rewritten query whose joins are in their final order and sides,
// and whose nodes have estimates. Each Join::method is obeyed.
Plan make_plan(logical::Query query, const Settings& settings, Trust trust = Trust::kFacts);

}  // namespace sqlc::physical
