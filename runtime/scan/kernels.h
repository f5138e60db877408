#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/types/scalar.h"

// The vector kernels behind RowSelector. Each drops the candidates that fail its test. Arrays start
// at the first row to select from, and may be read up to Buffer::kPadding bytes past the last.
namespace sqlc {

// The rows that have passed so far: a bit mask while they are many, then a list of offsets.
struct Candidates {
  size_t rows = 0;   // To select from.
  size_t count = 0;  // That are left.
  uint64_t* mask = nullptr;
  uint32_t* offsets = nullptr;
  bool listed = false;  // They are in `offsets`, and the mask means nothing.
};

struct Numbers {
  const void* values;
  int width;
  int64_t base = 0;  // What each integer has to be added to.
};

// Bit `first + (value - range.min)` of `words` tells whether a value in the range is in the set.
struct BitSet {
  Range range;
  const uint64_t* words;
  uint64_t first;
};

struct BloomFilter {
  Range range;
  const uint64_t* words;
  uint32_t shift;
};

// A TextPattern, as its prefix and suffix and the pieces between them that are not empty.
struct PatternParts {
  std::string_view prefix;
  std::span<const std::string_view> inner;
  std::string_view suffix;
  bool exact = false;  // The prefix is the whole text.
  bool negated = false;
};

// The kernels for one instruction set. A Range must lie within what the numbers can hold.
struct Kernels {
  // Puts the candidates in their list, if they are not yet.
  void (*list)(Candidates& candidates);
  // Tests the bits from `first` on.
  void (*bit_is)(const uint64_t* words, uint64_t first, bool set, Candidates& candidates);
  void (*in_range)(Numbers numbers, Range range, bool negated, Candidates& candidates);
  void (*real_in_range)(Numbers numbers, double min, double max, Candidates& candidates);
  void (*in_set)(Numbers numbers, const BitSet& set, Candidates& candidates);
  void (*in_bloom)(Numbers numbers, const BloomFilter& filter, Candidates& candidates);
  // `other` has the width and base of `numbers`.
  void (*equal)(Numbers numbers, const void* other, bool negated, Candidates& candidates);
  void (*less)(Numbers numbers, const void* other, bool negated, Candidates& candidates);
  void (*texts_match)(const Text* texts, const PatternParts& pattern, Candidates& candidates);
  // Searches the heap for `anchor`, an inner piece, if that beats matching row by row. Returns the
  // number of rows in which it was found.
  size_t (*heap_matches)(Numbers offsets, const char* bytes, const PatternParts& pattern,
                         std::string_view anchor, Candidates& candidates);
  // These two are for one text, which needs no padding. This one ignores `negated`.
  bool (*matches)(const char* text, size_t size, const PatternParts& pattern);
  // The first place of a piece that is not empty, or null.
  const char* (*find)(const char* from, const char* end, std::string_view piece);
};

// The best that this CPU runs.
const Kernels& best_kernels();

}  // namespace sqlc
