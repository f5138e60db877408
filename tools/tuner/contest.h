#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "optimizer/distributed/cluster_cost.h"
#include "optimizer/hints/pinned_tree.h"
#include "runtime/base/diagnostic.h"
#include "tools/tuner/lab.h"
#include "tools/tuner/timings.h"

namespace sqlc::tuner {

// A run that has taken this many times as long as another needs no repeat to prove it slower.
inline constexpr double kProofFactor = 5;
// A plan within this factor of the best may yet prove to be it.
inline constexpr double kCloseFactor = 1.25;
// What any run may lose to the scheduler.
inline constexpr double kJitterSeconds = 1e-3;

// A candidate, and what the clock has said of it.
struct TimedPlan {
  Candidate candidate;
  hints::Outline pins;
  double least = std::numeric_limits<double>::infinity();  // Of its finished runs.
  double abandoned_after = 0;
  bool gave_other_rows = false;
  std::optional<Diagnostic> failure;

  Timings final_runs;
  bool was_cut_short = false;             // Then some final times are lower bounds.
  std::vector<const TimedPlan*> lost_to;  // If it left the contest early.
  std::optional<distributed::ClusterCost> counts;

  bool has_finished() const { return least < std::numeric_limits<double>::infinity(); }
  // Returns whether the run finished with the right rows.
  bool record(const Lab::Run& run);
  // By the final runs alone.
  bool beats(const TimedPlan& other) const;
};

// The final round. The search has picked its favourites by their luckiest runs, so these plans run
// anew, in turns.
struct Contest {
  TimedPlan* written = nullptr;
  TimedPlan* plain = nullptr;  // Without the user's join hints. It is `written` if there are none.
  bool hints_change_plan = false;
  std::vector<TimedPlan*> challengers;  // The favourite first.

  static constexpr size_t kMostRuns = 21;

  // A text gives way to another only for a proven gain, or to the plain one if that is no slower.
  const TimedPlan& hold(Lab& lab) const;
};

}  // namespace sqlc::tuner
