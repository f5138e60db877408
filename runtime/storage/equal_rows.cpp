#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <limits>
#include <optional>

#include "runtime/storage/column_version.h"
#include "runtime/types/partition_hash.h"

// Gives the rows of a heap codes: for each, the number of one row that stands for all with its
// text.
namespace sqlc {
namespace {

// Keys are short, and they repeat: in their own table, or in a larger one that is joined to it.
bool looks_like_keys(const ColumnVersion& version) {
  constexpr uint64_t kLongestAverage = 64;
  constexpr uint64_t kSmallTableRows = uint64_t{1} << 20U;
  const Column& column = version.column;
  const StringHeap& heap = *column.strings;
  return column.rows <= std::numeric_limits<int32_t>::max() &&
         heap.byte_count() <= kLongestAverage * column.rows &&
         (column.rows <= kSmallTableRows ||
          2 * version.sketch.estimate() <= static_cast<double>(column.rows));
}

// A set of a heap's rows, by their text, for several threads.
class TextSet {
 public:
  TextSet(const StringHeap& heap, double distinct)
      : heap_(heap),
        mask_(std::bit_ceil(static_cast<uint64_t>(distinct * 1.5) + 1) - 1),
        slots_(Buffer::zeroed((mask_ + 1) * sizeof(uint64_t), Residence::kWorking)) {}

  uint64_t prepare(uint64_t row) const {
    const std::string_view text = heap_.at(row);
    const uint64_t hash = hash_word(hash_text(text.data(), text.size()));
    __builtin_prefetch(slots_.as<uint64_t>() + (hash & mask_));
    return hash;
  }

  // The row with this text that came first. Nothing if the set is far fuller than was expected.
  std::optional<int32_t> add(uint64_t row, uint64_t hash) const {
    constexpr uint64_t kMostProbes = 512;
    constexpr uint64_t kRowBits = std::numeric_limits<uint32_t>::max();
    const uint64_t entry = (hash & ~kRowBits) | (row + 1);
    for (uint64_t probe = 0; probe < kMostProbes; ++probe) {
      const std::atomic_ref slot(slots_.as<uint64_t>()[(hash + probe) & mask_]);
      uint64_t held = slot.load(std::memory_order_relaxed);
      if (held == 0 && slot.compare_exchange_strong(held, entry)) return row;
      const uint64_t other = (held & kRowBits) - 1;
      if ((held ^ entry) <= kRowBits && heap_.at(other) == heap_.at(row)) return other;
    }
    return std::nullopt;
  }

 private:
  const StringHeap& heap_;
  uint64_t mask_;
  Buffer slots_;  // The top of a hash above a row's number plus one, or 0.
};

}  // namespace

void find_equal_rows(ColumnVersion& version, WorkerPool& pool) {
  constexpr uint64_t kPrefetchedRows = 32;
  Column& column = version.column;
  if (!looks_like_keys(version)) return;

  const TextSet texts(*column.strings, version.sketch.estimate());
  SharedArray codes;
  codes.grow_to(column.rows * sizeof(int32_t));
  std::atomic<bool> complete = true;
  pool.for_each((column.rows - 1) / Column::kZoneRows + 1, [&](size_t zone, uint32_t) {
    const uint64_t end = std::min((zone + 1) * Column::kZoneRows, column.rows);
    for (uint64_t first = zone * Column::kZoneRows; first < end && complete;
         first += kPrefetchedRows) {
      const uint64_t rows = std::min(kPrefetchedRows, end - first);
      std::array<uint64_t, kPrefetchedRows> hashes{};
      for (uint64_t i = 0; i < rows; ++i) hashes[i] = texts.prepare(first + i);
      for (uint64_t i = 0; i < rows; ++i) {
        const std::optional<int32_t> code = texts.add(first + i, hashes[i]);
        if (!code) complete = false;
        codes.as<int32_t>()[first + i] = code.value_or(0);
      }
    }
  });
  if (!complete) return;
  version.values = std::move(codes);
  column.width = sizeof(int32_t);
  column.coded_strings = as_dictionary(*column.strings);
}

std::shared_ptr<const StringHeap> as_dictionary(StringHeap heap) {
  heap.distinct = true;
  return std::make_shared<StringHeap>(std::move(heap));
}

}  // namespace sqlc
