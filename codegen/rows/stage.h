#pragma once

#include <functional>
#include <vector>

#include "codegen/values/row.h"

namespace sqlc::codegen {

inline constexpr uint64_t kStagedRows = 256;

// The steps along a chain of dependent loads. Each prefetches what the next will read.
struct Warming {
  std::vector<std::function<void(Val<uint64_t> word)>> steps;
  std::function<Val<bool>()> is_needed;  // Always, if it is not set.
  std::function<void()> prepare;         // Runs first, once for all the rows.
};

// Cuts a pipeline before a probe that misses the cache, so that many misses overlap. Rows gather in
// a small buffer with their key word. Then each step sees every word, and last `resume` sees
// every row.
void stage(Pipeline& b, const Row& row, Val<uint64_t> word, const Warming& warming,
           absl::FunctionRef<void(const Row&, Val<uint64_t> word)> resume);

// Prefetches what lies from `first` up to `end`, if that spans at most two cache lines. A miss on
// the second line is rare, but would cost more than all the prefetched rows around it.
void prefetch_ends(Builder& b, Address first, Address end);

// Whether comparing a value reads memory that the row does not hold.
bool has_distant_text(const ValueFacts& facts);
void prefetch_text(Pipeline& b, const SqlVal& value);

}  // namespace sqlc::codegen
