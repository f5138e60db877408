#pragma once

#include <functional>

#include "codegen/operators/join_table.h"
#include "runtime/execution/states/range_order.h"

namespace sqlc::codegen {

// Narrows a join's candidates to those whose bounds can hold. See RangeHead.
class JoinBounds {
 public:
  using Index = JoinTable::Index;
  using Locate = std::function<Address(Pipeline&, Index)>;

  // It takes the rest of the RangeHead, whose word the layout has.
  JoinBounds(const physical::Join& join, const Node& build, RowLayout& layout, Locate locate);

  Val<bool> can_match(Pipeline& b, const Row& row, ColumnId physical::JoinKey::* side) const;
  void store(Pipeline& b, Address stored, const Row& build) const;

  // Of a bucket's rows, those with the word whose lower ends fit the probe row.
  JoinTable::Candidates narrow(Pipeline& b, const Row& probe, Val<uint64_t> word,
                               JoinTable::Candidates bucket) const;
  // The first of those whose upper end fits too, or else their end.
  Index skip_misses(Pipeline& b, const Row& probe, JoinTable::Candidates rest) const;

 private:
  Val<RangeHead*> head(Pipeline& b, Index row) const { return locate_(b, row).as<RangeHead*>(); }

  // One end of the build rows' ranges. With one bound, both ends are that one.
  struct End {
    physical::JoinKey bound;
    std::optional<StoredValue> text;
  };

  const physical::Join& join_;
  Locate locate_;
  End lower_;
  End upper_;
};

}  // namespace sqlc::codegen
