#pragma once

#include <hwy/base.h>

#include <compare>
#include <cstddef>
#include <span>
#include <vector>

#include "runtime/execution/program.h"
#include "runtime/execution/row_writer.h"

namespace sqlc {

// A row's address as `value`, and as `key` the word that is being sorted by.
using SortEntry = hwy::K64V64;

SortEntry entry_of(const std::byte* row);
const std::byte* row_of(const SortEntry& entry);

Buffer make_entries(std::span<const Page> pages, size_t row_bytes);
std::span<SortEntry> entries_in(const Buffer& buffer);

std::strong_ordering compare_rows(const std::byte* a, const std::byte* b,
                                  std::span<const SortPart> parts);

// Sorts entries that hold their rows' first word. Their keys mean nothing afterwards.
void sort_entries(std::span<SortEntry> entries, std::span<const SortPart> parts);

// Tells the range of a row among sorted splitters. Like the sort, it compares a word at a time.
class Splitters {
 public:
  Splitters(std::span<const SortEntry> sorted, std::span<const SortPart> parts);

  size_t range_count() const { return count_ + 1; }
  // For each row, the number of splitters that do not follow it.
  void find_ranges(Page page, size_t row_bytes, uint16_t* ranges) const;

 private:
  // Splitters that tie on everything before one word of their keys.
  struct Level {
    struct Run {
      uint32_t first;  // The splitter that it starts with.
      uint32_t level;  // That which tells its splitters apart; 0 if they are equal.
    };

    SortPart part;
    uint64_t text_offset;
    std::vector<uint64_t> keys;  // Distinct and ascending.
    std::vector<Run> runs;       // One for each key, and one for the end.
  };

  // Goes on from a run of the first level whose neighbours' keys lie on either side of the row's.
  size_t range_from(const std::byte* row, uint64_t key, size_t run) const;

  std::vector<Level> levels_;
  size_t count_;
};

}  // namespace sqlc
