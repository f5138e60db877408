#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/operators/produce.h"
#include "codegen/operators/sort_key.h"

namespace sqlc::codegen {

// The rows of a node, sorted. ORDER BY, range partitioning, windows and merge joins all use it.
class SortedInput {
 public:
  // With `by_task`, each task of the source, which is a partition, is sorted by itself. The first
  // `grouping_keys` keys may have any order.
  SortedInput(const Node& input, std::span<const ColumnId> kept, std::vector<logical::SortKey> keys,
              bool by_task = false, size_t grouping_keys = 0);

  // Adds the steps that sort, completing `spec`. Its partitions are by the hash of the first
  // `partition_keys` keys. `initialize` may fill what was added to the layout.
  void fill(Query& query, const Node& owner, SortSpec spec, size_t partition_keys = 0,
            const std::function<void(Pipeline&, Address)>& initialize = nullptr);

  void produce_rows(Query& query, double expected_rows, Consumer consume) const;

  RowLayout layout;
  NormalizedKey key;
  StoredColumns columns;
  StateId state{};

 private:
  const Node& input_;
  const Node* owner_ = nullptr;
  std::vector<logical::SortKey> keys_;
  bool by_task_;
  size_t grouping_keys_;
};

}  // namespace sqlc::codegen
