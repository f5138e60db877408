#pragma once

#include <string>
#include <vector>

#include "frontend/logical/query.h"
#include "optimizer/hints/pinned_tree.h"
#include "optimizer/joins/study.h"
#include "optimizer/optimizer.h"
#include "runtime/base/settings.h"

namespace sqlc {

struct OutlinedQuery {
  struct Join {
    const physical::Node* node;
    joins::Study::Join inputs;
  };

  PlannedQuery planned;
  hints::Outline outline;  // Of the blocks that have joins.
  std::vector<Join> joins;
};

// Plans the query with every marker in place, as it will be once each block has a hint.
OutlinedQuery plan_outline(logical::Query query, const Settings& settings, joins::Study& study);

// EXPLAIN OUTLINE: the lines of the query's text, with the hints that pin its joins in place of
// those that it has.
std::vector<std::string> outline(logical::Query query, const Settings& settings);

}  // namespace sqlc
