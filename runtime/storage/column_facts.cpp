#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "runtime/scheduler/activity.h"
#include "runtime/storage/arrays.h"
#include "runtime/storage/column_version.h"
#include "runtime/types/partition_hash.h"

// Finds the zones and facts of a column of integers or codes, from its added rows where it can.
namespace sqlc {
namespace {

// For the loops that no pool cuts into tasks.
void poll_cancellation(uint64_t row) {
  constexpr uint64_t kRowsBetweenPolls = uint64_t{1} << 20U;
  if (row % kRowsBetweenPolls == 0) Activity::current().check_cancelled();
}

// Updates the zones from `first_row` on, and returns the range of those rows.
template <typename T>
Range update_zones(ColumnVersion& version, uint64_t first_row, WorkerPool& pool) {
  const Column& column = version.column;
  const auto* values = static_cast<const T*>(column.values);
  const uint64_t first_zone = first_row / Column::kZoneRows;
  std::vector<Range> added((column.rows - 1) / Column::kZoneRows + 1 - first_zone);
  pool.for_each(added.size(), [&](size_t index, uint32_t) {
    const uint64_t start = (first_zone + index) * Column::kZoneRows;
    const uint64_t end = std::min(start + Column::kZoneRows, column.rows);
    T min = values[end - 1];
    T max = min;
    for (uint64_t row = std::max(start, first_row); row < end; ++row) {
      min = std::min(min, values[row]);
      max = std::max(max, values[row]);
    }
    added[index] = {Int128{column.base} + min, Int128{column.base} + max};
  });

  const Range range = std::ranges::fold_left(added, added.front(), &Range::hull);
  if (first_zone < version.zones.size()) added.front() = added.front().hull(version.zones.back());
  version.zones.resize(first_zone);
  version.zones.insert(version.zones.end(), added.begin(), added.end());
  return range;
}

template <typename T>
void update_order(ColumnVersion& version, uint64_t first_row) {
  const Column& column = version.column;
  StoredFacts& facts = version.column.facts;
  const auto* values = static_cast<const T*>(column.values);
  if (first_row == 0) {
    facts.sorted = true;
    facts.longest_run = version.runs = first_row = 1;
  }
  facts.sorted = facts.sorted && !facts.has_nulls &&
                 std::is_sorted(values + first_row - 1, values + column.rows);
  if (!facts.sorted) {
    facts.longest_run = 0;
    return;
  }

  const T* added = values + first_row;
  uint64_t run = added - std::lower_bound(values, added, added[-1]);
  uint64_t longest = facts.longest_run;
  uint64_t repeats = 0;
  for (uint64_t row = first_row; row < column.rows; ++row) {
    poll_cancellation(row);
    const uint64_t repeat = values[row] == values[row - 1] ? 1 : 0;
    run = run * repeat + 1;
    repeats += repeat;
    longest = std::max(longest, run);
  }
  facts.longest_run = longest;
  version.runs += column.rows - first_row - repeats;
}

template <typename T>
bool unique_by_bitmap(const Column& column, uint64_t first_row, Range range) {
  const auto* values = static_cast<const T*>(column.values);
  const Buffer seen = Buffer::zeroed(words_for_bits(range.extent() + 1) * sizeof(uint64_t));
  for (uint64_t row = first_row; row < column.rows; ++row) {
    poll_cancellation(row);
    if (!is_valid(column.validity, row)) continue;
    const auto bit = static_cast<uint64_t>(values[row] - (range.min - column.base));
    if (test_bit(seen.as<uint64_t>(), bit)) return false;
    set_bit(seen.as<uint64_t>(), bit);
  }
  return true;
}

bool all_differ(std::span<const uint64_t> hashes) {
  if (std::ranges::count(hashes, 0) > 1) return false;  // Zero marks an empty slot.
  const size_t mask = std::bit_ceil(2 * hashes.size()) - 1;
  const Buffer table = Buffer::zeroed((mask + 1) * sizeof(uint64_t));
  auto* slots = table.as<uint64_t>();
  for (const uint64_t hash : hashes) {
    size_t slot = (hash >> 16U) & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      if (slots[slot] == hash) return false;
    }
    slots[slot] = hash;
  }
  return true;
}

// Partitions the values' hashes so that each partition can be checked within the cache.
template <typename T>
bool unique_by_hashing(const Column& column, uint64_t first_row, WorkerPool& pool) {
  constexpr uint64_t kPartitionRows = 32768;
  const auto* values = static_cast<const T*>(column.values);
  const uint64_t rows = column.rows - first_row;
  const size_t partitions = std::min<uint64_t>(rows / kPartitionRows + 1, 1024);
  const size_t tasks = std::min<size_t>(partitions, pool.size());
  std::vector<std::vector<uint64_t>> cursors(tasks, std::vector<uint64_t>(partitions));
  const auto for_each_hash = [&](auto visit) {
    pool.for_each(tasks, [&](size_t task, uint32_t) {
      const uint64_t end = first_row + rows * (task + 1) / tasks;
      for (uint64_t row = first_row + rows * task / tasks; row < end; ++row) {
        poll_cancellation(row);
        if (!is_valid(column.validity, row)) continue;
        const uint64_t hash = hash_integer(values[row]);
        visit(cursors[task][partition_of(hash, partitions)], hash);
      }
    });
  };

  for_each_hash([](uint64_t& count, uint64_t) { ++count; });
  std::vector<uint64_t> starts(partitions + 1);
  for (size_t partition = 0; partition < partitions; ++partition) {
    uint64_t end = starts[partition];
    for (auto& cursor : cursors) end += std::exchange(cursor[partition], end);
    starts[partition + 1] = end;
  }
  const Buffer buffer(starts.back() * sizeof(uint64_t));
  auto* hashes = buffer.as<uint64_t>();
  for_each_hash([&](uint64_t& cursor, uint64_t hash) { hashes[cursor++] = hash; });

  std::atomic<bool> unique = true;
  pool.for_each(partitions, [&](size_t partition, uint32_t) {
    if (unique && !all_differ({hashes + starts[partition], hashes + starts[partition + 1]})) {
      unique = false;
    }
  });
  return unique;
}

// Whether the values from `first_row` on, which lie in `range`, are shown to differ.
template <typename T>
bool prove_unique(const ColumnVersion& version, uint64_t first_row, Range range, WorkerPool& pool) {
  constexpr uint64_t kMostBitsPerRow = 64;
  const Column& column = version.column;
  const uint64_t present = column.rows - version.nulls;
  // The margin is many times the sketch's error, and spares most columns the check.
  if (present > 1024 && version.sketch.estimate() < 0.85 * static_cast<double>(present)) {
    return false;
  }
  if (range.extent() < (column.rows - first_row) * kMostBitsPerRow) {
    return unique_by_bitmap<T>(column, first_row, range);
  }
  return unique_by_hashing<T>(column, first_row, pool);
}

}  // namespace

void update_facts(ColumnVersion& version, const Addition& addition, WorkerPool& pool) {
  const uint64_t first_row = addition.first_row;
  if (first_row == version.column.rows) return;
  StoredFacts& facts = version.column.facts;
  with_integer_type(version.column.width, [&]<typename T>(T) {
    const Range earlier = facts.range;
    const Range added = update_zones<T>(version, first_row, pool);
    facts.range = first_row == 0 ? added : added.hull(earlier);
    update_order<T>(version, first_row);
    if (facts.sorted) {
      facts.unique = facts.longest_run == 1;
    } else if (addition.review) {
      facts.unique = prove_unique<T>(version, 0, facts.range, pool);
    } else {
      const bool apart = added.min > earlier.max || added.max < earlier.min;
      facts.unique = facts.unique && apart && prove_unique<T>(version, first_row, added, pool);
    }
  });
}

}  // namespace sqlc
