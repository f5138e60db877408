#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/scan/kernels.h"
#include "runtime/scan/key_filter.h"
#include "runtime/storage/batch.h"
#include "runtime/storage/column.h"
#include "runtime/storage/scan_predicate.h"

namespace sqlc {

// A runtime filter on a column of a scan that holds integers of at most 8 bytes.
struct ColumnKeyFilter {
  size_t column;
  KeyFilter filter;
  bool mandatory = false;  // It is tested even if it drops few rows.
};

// Finds the rows that pass a scan's predicates and runtime filters. It orders them by what it
// observes, and stops testing a runtime filter that drops too little. One for each worker.
class RowSelector {
 public:
  static constexpr size_t kMaxRows = 32768;
  // A selection needs room for this many entries beyond one for each row.
  static constexpr size_t kSelectionPadding = 64;

  virtual ~RowSelector() = default;

  // The arguments must outlive the selector.
  static std::unique_ptr<RowSelector> make(std::span<const ScanPredicate> predicates,
                                           std::span<const ColumnKeyFilter> filters);

  // From now on rows may be dropped that fail this range, in place of any earlier one.
  virtual void set_bound(const ScanPredicate& range, bool nulls_pass) = 0;

  // Both write the ascending offsets of the rows that pass, and return how many there are.
  // Offsets count from `begin`, which can be any row. Zone maps are consulted first.
  virtual size_t select(std::span<const Column* const> columns, uint64_t begin, size_t rows,
                        uint32_t* selection) = 0;
  virtual size_t select(std::span<const Type> types, const Batch& batch, uint32_t* selection) = 0;

  // Like `select`, but where many rows pass they are left in a mask, which lasts until the next
  // call.
  virtual Candidates select_or_mask(std::span<const Column* const> columns, uint64_t begin,
                                    size_t rows, uint32_t* selection) = 0;
};

}  // namespace sqlc
