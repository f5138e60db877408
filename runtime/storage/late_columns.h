#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/storage/batch.h"

namespace sqlc {

// What a reader of batches also is if it can decode some columns only for the rows that a filter on
// the others has kept.
class LateColumns {
 public:
  virtual ~LateColumns() = default;

  // Before the first batch. The reader may then leave this column out of its batches.
  virtual void defer(size_t column) = 0;
  // Sets some of the deferred columns of the last batch, for as many as it returns of the first of
  // some ascending rows, and at least for one. A column is valid until the next call for it, which
  // must come with later rows.
  virtual size_t fill(std::span<const size_t> columns, std::span<const uint32_t> rows,
                      std::span<BatchColumn> batch) = 0;
};

}  // namespace sqlc
