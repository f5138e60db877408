#pragma once

#include <optional>
#include <vector>

#include "optimizer/joins/leaf_set.h"

namespace sqlc::joins {

// The cost of a pipeline, in a form that shows what a runtime filter on its scan would save.
// Costs are about nanoseconds on one core.
struct Pipeline {
  double scanned = 0;  // Rows.
  double emitted = 0;  // The rows that leave the scan.
  double work = 0;     // The cost of all that is done to those.

  double cost() const;
  // Only this fraction of the rows leaves the scan now.
  void thin_out(double fraction) {
    emitted *= fraction;
    work *= fraction;
  }
};

// The cost of a plan: its last pipeline, and everything else.
struct Effort {
  Pipeline pipeline;
  double fixed = 0;

  double cost() const { return fixed + pipeline.cost(); }
};

// One way to join a set of leaves.
struct JoinTree {
  struct LeafState {
    size_t leaf;
    double rows;        // How many of its rows are in the tree's result.
    Pipeline pipeline;  // The one that it drives.
    // The leaf whose scan gets a runtime filter from the build that ends that pipeline.
    std::optional<size_t> filters;
    bool filter_is_tested = false;
  };

  LeafSet leaves;
  // A leaf has neither input. With only `left`, this is an aggregation of it below the other joins.
  const JoinTree* left = nullptr;
  const JoinTree* right = nullptr;
  size_t driver = 0;  // The leftmost leaf.

  double pairs = 0;        // Of rows with equal keys.
  double joined_rows = 0;  // Before any filter on the join's output.
  double rows = 0;

  std::vector<LeafState> states;  // In the order of the leaves.
  double fixed_cost = 0;
  double cost = 0;
  double merit = 0;    // For the method hints that it honours.
  int departures = 0;  // From the written tree.

  LeafState& state(size_t leaf) { return states[leaves.rank(leaf)]; }
  const LeafState& state(size_t leaf) const { return states[leaves.rank(leaf)]; }
};

}  // namespace sqlc::joins
