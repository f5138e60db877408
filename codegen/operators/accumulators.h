#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {

// The running state of one aggregate, within a stored row. All zeros is the state of no rows.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void update(Pipeline& b, Address group, std::span<const SqlVal> args) const = 0;
  // Takes in the aggregate's own result over some rows. Only counts, sums and extremes can.
  virtual void add_total(Pipeline& b, Address group, const SqlVal& total) const {
    update(b, group, {&total, 1});
  }
  virtual void merge(Pipeline& b, Address group, Address other) const = 0;
  virtual SqlVal finish(Pipeline& b, Address group) const = 0;
};

// `result` must bound the result over any subset of the rows.
std::unique_ptr<Accumulator> make_accumulator(const logical::AggregateCall& call,
                                              const ValueFacts& result, RowLayout& layout,
                                              Query& query);

// The accumulators of one aggregation.
class GroupStates {
 public:
  GroupStates(const physical::Aggregate& aggregate, const physical::Node& node, RowLayout& layout,
              Query& query);

  // Lets `is_used` tell a group from an empty slot.
  void track_use(RowLayout& layout);
  Val<bool> is_used(Pipeline& b, Address group) const;

  void update(Pipeline& b, Address group, const Row& row) const;
  std::vector<const logical::AggregateCall*> calls() const;
  // `total` gives the result of one of `calls` over some rows, by its place among those.
  void add_totals(Pipeline& b, Address group, absl::FunctionRef<SqlVal(size_t)> total) const;
  void merge(Pipeline& b, Address group, Address other) const;
  void finish(Pipeline& b, Address group, Row& row) const;

 private:
  struct State {
    const logical::AggregateCall* call;
    std::unique_ptr<Accumulator> accumulator;
    std::vector<ColumnId> results;
  };

  std::vector<State> states_;
  std::optional<size_t>
      row_count_;  // The state that counts all rows, which several calls may share.
  std::optional<Slot<bool>> used_;
};

}  // namespace sqlc::codegen
