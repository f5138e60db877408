#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>
#include <vector>

#include "frontend/logical/plan.h"
#include "optimizer/joins/leaf_set.h"

namespace sqlc::joins {

class Precedent;

// Lets a caller teach the join search real row counts, and see the trees near those that it picks.
// While a query keeps all its markers, its graphs and their leaves have the same numbers under any
// order hints.
struct Study {
  struct Count {
    LeafSet leaves;
    double rows;
  };
  struct Variant {
    size_t graph;
    size_t number;
    double added_cost;
  };
  struct Join {
    size_t graph;
    LeafSet left;
    LeafSet right;
  };

  std::map<size_t, std::vector<Count>> counts;  // By graph. They replace the estimates.
  std::optional<Variant> chosen;                // It replaces its graph's best tree.
  const Precedent* precedent = nullptr;         // Its trees replace the best, where they are legal.
  bool lists_variants = false;

  // The search fills these.
  std::vector<Variant> variants;
  absl::flat_hash_map<const logical::Node*, Join> joins;
};

}  // namespace sqlc::joins
