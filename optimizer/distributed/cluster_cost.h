#pragma once

#include "optimizer/physical/planned_query.h"
#include "runtime/execution/profile.h"

namespace sqlc::distributed {

struct ClusterCost {
  double seconds = 0;
  double joined_rows = 0;  // That all joins returned.
  double exchanged_bytes = 0;
  double skew = 1;  // Of the shuffles, weighted by their bytes.
};

// Prices a run that counted its rows as if `cluster_nodes` nodes had shared it, and each table had
// `scale` times its rows. An operator takes as long as its busiest node.
ClusterCost cluster_cost(const PlannedQuery& query, const Profile& profile, double scale);

}  // namespace sqlc::distributed
