#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/execution/states/sorter.h"
#include "runtime/scan/row_selector.h"

namespace sqlc {

// What a scan knows of the top-N that its rows go to. That wants the rows of least rank.
class TopBound {
 public:
  struct RankedPart {
    std::unique_ptr<PartReader> reader;
    std::optional<Int128> rank;  // None of its rows has a lower one, unless it is a NaN.
    bool may_have_nans = false;
  };

  TopBound(const ScanSpec& scan, Execution& execution);

  Int128 best_rank(Range keys) const { return key_.descending ? -keys.max : keys.min; }
  // Takes parts for as long as they know the key's bounds, and puts the best first.
  std::vector<RankedPart> rank_parts(TableStream& stream) const;
  bool excludes(const RankedPart& part, Worker& worker);

  // Drops the rows that follow all of the top rows that the worker has found.
  void tighten(RowSelector& kernels, Worker& worker) const;
  // A top-N stores every row until it has a bound, so its morsels start small.
  uint64_t next_morsel_rows(Worker& worker);

 private:
  const SortInput& top_rows(Worker& worker) const;
  Int128 best_rank(const Scalar& min, const Scalar& max) const;
  Int128 rank_of(TopKey key) const;
  std::optional<Int128> rank_of_top(Worker& worker);

  ScanSpec::TopKey key_;
  Type type_;
  Execution& execution_;
  PerWorker<uint64_t> morsel_rows_;
  std::mutex mutex_;
  std::vector<std::vector<TopKey>> top_keys_;  // As each worker last had them.
};

}  // namespace sqlc
