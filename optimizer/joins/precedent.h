#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <vector>

#include "optimizer/joins/search.h"

namespace sqlc::joins {

// The join tree of a finished plan, for the same query to follow when it is planned again with
// its blocks kept apart. The two plans know their scans by the columns that the binder gave them.
class Precedent {
 public:
  Precedent(const logical::Node& root, size_t bound_columns);

  // The tree that this one makes of a graph's leaves. Null if it lacks one of them, or if the
  // search refuses one of the joins.
  const JoinTree* follow(const JoinGraph& graph, const Search::Trees& leaves, Search& search) const;

 private:
  // A leaf, at the position of the scan that drives it.
  struct Placed {
    size_t position;
    const JoinTree* leaf;
  };

  void read(const logical::Node& node, size_t depth, size_t fork_depth, size_t bound_columns);
  std::optional<size_t> position_of(const logical::Node& node) const;
  const JoinTree* join(std::span<const Placed> leaves, Search& search) const;

  // Scans are numbered from left to right.
  absl::flat_hash_map<ColumnId, size_t> positions_;
  std::vector<size_t> fork_depths_;  // Of the operator that joins a scan with the one before it.
};

}  // namespace sqlc::joins
