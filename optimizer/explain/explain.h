#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "optimizer/physical/planned_query.h"
#include "runtime/execution/profile.h"

namespace sqlc {

enum class ExplainStyle : uint8_t { kTree, kShape, kSpark, kJson, kDot };

// The lines of the plan and its hint log, with what a run measured if there is a profile.
std::vector<std::string> explain(const PlannedQuery& query, ExplainStyle style,
                                 const Profile* profile = nullptr);

}  // namespace sqlc
