#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/scheduler/worker_pool.h"
#include "runtime/storage/chunk.h"
#include "runtime/storage/column.h"
#include "runtime/storage/distinct_sketch.h"
#include "runtime/storage/shared_array.h"

namespace sqlc {

// A column with all that it takes to append to it. The next version starts as a copy of this one.
struct ColumnVersion {
  // The most strings in the dictionary of a table's column, so that codes take two bytes.
  static constexpr size_t kMostCodes = 32767;

  Column column;
  SharedArray values;
  SharedArray validity;
  SharedArray string_offsets;
  SharedArray string_bytes;
  std::shared_ptr<const std::vector<int32_t>> codes_in_order;  // Of a dictionary's strings.
  std::vector<Range> zones;
  DistinctSketch sketch;
  uint64_t nulls = 0;
  uint64_t runs = 0;  // Of equal values, if sorted.
  // The rows that it had when it was last looked at as a whole, which happens each time it doubles.
  uint64_t reviewed_rows = 0;

  double estimated_distinct() const;
};

// The rows that a version adds to the one before it.
struct Addition {
  std::vector<ChunkSlice> slices;  // In the order of their rows. Each is freed once it is copied.
  uint64_t first_row = 0;
  bool review = false;  // Enough is added to pay for work on the earlier rows.
};

// Appends the slices, and points `column` at the result. Text gets a dictionary if it has at most
// `most_codes` strings.
void append_slices(ColumnVersion& version, std::vector<ChunkSlice> slices, size_t most_codes,
                   WorkerPool& pool);

// A version's column, which keeps the version alive.
std::shared_ptr<const Column> share_column(const std::shared_ptr<const ColumnVersion>& version);

// The `coded_strings` of a heap.
std::shared_ptr<const StringHeap> as_dictionary(StringHeap heap);

// The steps of append_slices. When they run, `column` has its new rows and validity.

// Puts slices of the earlier rows, which `chunk` holds, before the added ones, and empties the
// column's values so that all are written again.
void rewrite_earlier_rows(ColumnVersion& version, Addition& addition, Chunk chunk);
void append_text(ColumnVersion& version, Addition& addition, size_t most_codes, WorkerPool& pool);
// Gives a heap its `coded_strings`, if it may well be grouped by.
void find_equal_rows(ColumnVersion& version, WorkerPool& pool);
// Brings the zones and facts of integers or codes up to date.
void update_facts(ColumnVersion& version, const Addition& addition, WorkerPool& pool);

}  // namespace sqlc
