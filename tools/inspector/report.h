#pragma once

#include <string>

#include "codegen/inspection/inspection.h"
#include "optimizer/optimizer.h"
#include "runtime/execution/profile.h"

namespace sqlc::inspector {

struct InspectedRun {
  const Source& statement;
  const PlannedQuery& query;
  const Profile& profile;
  const codegen::Inspection& inspection;
  double plan_seconds;
};

// All that the page shows, as the JSON that page/report.js reads.
std::string report(const InspectedRun& run);

}  // namespace sqlc::inspector
