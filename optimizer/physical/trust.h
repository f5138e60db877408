#pragma once

#include "frontend/logical/plan.h"

namespace sqlc::physical {

// Whether the plan gains from the claims of files, and could start again if one broke: it reads
// streamed tables, and returns no row until it has read them all.
bool can_rest_on_claims(const logical::Node& root);

}  // namespace sqlc::physical
