#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "codegen/llvm/backend.h"

namespace sqlc::codegen {

// The machine code of one function, in the tiers that have been compiled so far.
class CachedCode {
 public:
  explicit CachedCode(Fingerprint fingerprint) : fingerprint_(std::move(fingerprint)) {}

  // Null if the tier is not there.
  const LinkedCode* in_tier(Tier tier) const;
  // Makes the tier present, or the optimised one if `or_better` and that is on disk.
  void obtain(Module& module, Tier tier, bool or_better);
  // Answers false, and does nothing, if it is done or another thread is already at it.
  bool optimize(Module& module);

  // Time spent in the fast tier's code, over all the queries that have run it.
  std::atomic<int64_t> fast_nanoseconds = 0;

 private:
  void install(Tier tier, LoadedCode code);

  Fingerprint fingerprint_;
  std::mutex compiling_;
  std::array<LoadedCode, 2> loaded_;
  std::array<std::atomic<const LinkedCode*>, 2> functions_{};
};

// Code by the IR that it came from. What was used longest ago is dropped when there is too much.
class CodeCache {
 public:
  std::shared_ptr<CachedCode> find_or_add(const Module& module);

 private:
  struct Entry {
    std::shared_ptr<CachedCode> code;
    uint64_t last_use;
  };

  std::mutex mutex_;
  absl::flat_hash_map<Fingerprint, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace sqlc::codegen
