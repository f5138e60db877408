#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>

#include "runtime/execution/row_writer.h"
#include "runtime/execution/state.h"

namespace sqlc {

// The view of a GroupTableSpec: one worker's groups, and a directory of them. Its buckets are cache
// lines, which fill from the front and overflow into the next. From the top, the bits of
// hash_word(word) give the partition, the bucket and the tag. An entry is 0, or a row's address
// with the tag above it.
class GroupDirectory {
 public:
  static constexpr unsigned kBucketSlots = 8;
  static constexpr uint64_t kCachedSlots = 32768;  // So many stay in the cache, with their rows.
  static constexpr uint64_t kSurelyDistinctRows = kCachedSlots / 2;  // It forgets none before.
  static constexpr unsigned kAddressBits = 48;
  static constexpr uint64_t kAddressMask = (uint64_t{1} << kAddressBits) - 1;
  static constexpr unsigned kTagShift = 40;  // Moves the tag's bits to the top.
  static constexpr uint64_t kUsedBit = uint64_t{1} << kAddressBits;  // Set in every tag.

  // Enough that merging one partition stays in the cache.
  static uint32_t partition_bits_for(double groups, uint32_t row_bytes);

  GroupDirectory(Worker& worker, const GroupTableSpec& spec, size_t workers);

  // Grows the directory, or empties it if the groups are too many to find again.
  void make_room();
  // Drops all groups, and expects about as many as before.
  void restart();
  // Whether each of its groups has one row.
  bool is_complete() const { return forgotten_ == 0; }

  uint64_t* entries = nullptr;
  uint64_t shift = 0;  // The bucket is (hash << partition_bits) >> shift.
  uint64_t mask = 0;   // Of a slot's number.
  uint64_t room = 0;   // Code counts it down with each new group, and makes room at 0.
  RowWriter rows;

 private:
  uint64_t capacity() const;
  void resize(uint64_t slots);
  void clear_entries();
  uint64_t estimate_groups();

  const GroupTableSpec& spec_;
  size_t workers_;
  Buffer memory_;
  uint64_t forgotten_ = 0;              // Rows that the directory no longer finds.
  absl::flat_hash_set<uint64_t> seen_;  // The words of the first partition, as a sample.
  uint64_t sampled_ = 0;
};

extern "C" bool sqlc_make_room_for_groups(GroupDirectory* directory) noexcept;

std::unique_ptr<State> make_state_of(const GroupTableSpec& spec, Execution& execution);
std::unique_ptr<State> make_state_of(const GroupMergeSpec& spec, Execution& execution);

}  // namespace sqlc
