#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/execution/row_writer.h"
#include "runtime/execution/state.h"

namespace sqlc {

// The first key of a row, as a scan's kernels see it.
struct TopKey {
  int64_t bits = 0;  // An integer, a code or a double.
  bool null = true;
};

// The view of a SortSpec: one worker's unsorted rows.
struct SortInput {
  RowWriter rows;
  // A row whose first word is greater cannot be among the top rows.
  uint64_t threshold = ~uint64_t{0};
  // Nor can one that ties with it, and follows this text in the key's second part. Null if unknown.
  Text threshold_text{};
  TopKey last_key;               // Of the last of the top rows so far, if the rows have theirs.
  std::vector<TopKey> top_keys;  // Of all of them, if they are few.
};

// The view of a finished sort that is `viewed`. Row 0 can be read even if there are none.
struct SortedRows {
  std::byte* rows = nullptr;
  const uint64_t* starts = nullptr;  // Partition p has the rows from starts[p] to starts[p + 1].
};

std::unique_ptr<State> make_state_of(const SortSpec& spec, Execution& execution);

}  // namespace sqlc
