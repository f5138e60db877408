#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "runtime/memory/arena.h"
#include "runtime/storage/batch.h"

namespace sqlc {

// Two cache lines, since processors fetch them in pairs.
inline constexpr size_t kFalseSharingBytes = 128;

class LateDecoder;

// The rows of one call of a generated function. Its source decides which members are set.
struct Morsel {
  uint64_t task = 0;   // Tasks are numbered in their source's order.
  uint64_t first = 0;  // The row number that offsets count from.
  uint64_t count = 0;
  const uint32_t* selection = nullptr;
  const uint64_t* mask = nullptr;  // If set, it has a bit for each of the rows, and selects them.
  const BatchColumn* columns = nullptr;
  LateDecoder* decoder = nullptr;  // Of those columns that come on demand.
  std::byte* rows = nullptr;
};

// In order of severity. Code also answers kEnough when it sees that the query is cancelled.
enum class Status : uint32_t { kDone, kEnough, kFailed };

using GeneratedFunction = Status (*)(void* const* views, const Morsel* morsel);

// One thread's share of a running query.
struct alignas(kFalseSharingBytes) Worker {
  uint32_t index = 0;
  const std::atomic<bool>* cancelled = nullptr;
  Arena scratch{Residence::kWorking};  // Emptied after each morsel.
  Arena lasting{Residence::kWorking};
  // That of the last row that code has appended. Text is kept by partition, as rows are read.
  uint64_t partition = 0;
  std::vector<Arena> kept_text;
  BatchPosition position;      // Of the next batch of results.
  std::exception_ptr failure;  // Why generated code returned kFailed.

  // A copy that lasts as long as the query, among the others of the partition.
  const char* keep(Text text, uint64_t of_partition) {
    constexpr size_t kTextPartitions = 256;
    while (kept_text.size() < kTextPartitions) kept_text.emplace_back(Residence::kBulk);
    const char* copy = kept_text[of_partition % kTextPartitions].copy(text.view()).data();
    // The hardware cannot follow so many arenas at once.
    __builtin_prefetch(copy + text.size + 64);
    return copy;
  }

  // Runs work that generated code has asked for, since no exception may cross that code.
  template <typename Work>
  bool attempt(Work work) noexcept {
    try {
      work();
      return true;
    } catch (...) {
      failure = std::current_exception();
      return false;
    }
  }
};

// A value for each worker that asks for one.
template <typename T>
class PerWorker {
 public:
  explicit PerWorker(size_t workers) : slots_(workers) {}

  template <typename Make>
  T& get(const Worker& worker, Make make) {
    std::unique_ptr<Slot>& slot = slots_[worker.index];
    if (!slot) slot.reset(new Slot{make()});
    return slot->value;
  }

  std::vector<T*> all() const {
    std::vector<T*> values;
    for (const std::unique_ptr<Slot>& slot : slots_) {
      if (slot) values.push_back(&slot->value);
    }
    return values;
  }

  void clear() {
    for (std::unique_ptr<Slot>& slot : slots_) slot.reset();
  }

 private:
  struct alignas(kFalseSharingBytes) Slot {
    T value;
  };

  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace sqlc
