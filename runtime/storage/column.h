#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "runtime/types/scalar.h"

namespace sqlc {

// Strings stored end to end: string i is bytes[offset(i), offset(i + 1)). There is at least one.
struct StringHeap {
  const void* offsets = nullptr;
  int offset_width = sizeof(int32_t);  // Or 8, if the bytes are too many.
  const char* bytes = nullptr;
  uint64_t count = 0;
  bool distinct = false;  // Of the codes in use, equal strings have equal ones.
  bool ordered = false;   // Codes also compare as their strings do.
  std::shared_ptr<const void> memory;

  uint64_t offset(uint64_t code) const {
    return offset_width == sizeof(int32_t) ? static_cast<const int32_t*>(offsets)[code]
                                           : static_cast<const int64_t*>(offsets)[code];
  }
  uint64_t byte_count() const { return offset(count); }
  std::string_view at(uint64_t code) const {
    return {bytes + offset(code), bytes + offset(code + 1)};
  }
  // In an ordered heap, the first code whose string is not less than the text, or `count`.
  uint64_t lower_bound(std::string_view text) const;
};

enum class Encoding : uint8_t {
  kInteger,     // Signed distances from a base, in the narrowest width that holds the range.
  kReal,        // float or double.
  kDictionary,  // Signed integer codes, as narrow, into a heap of distinct strings.
  kHeap,        // A row's number is its code in the heap.
};

// What is exactly true of a stored column. A default is always safe.
struct StoredFacts {
  Range range;  // Of the integers or codes. The slot of a NULL holds any one in it, not zero.
  bool has_nulls = true;
  bool unique = false;  // No value but NULL repeats.
  bool sorted = false;  // Integers or codes never decrease, and none is NULL.
  // If sorted, the most rows that share a value.
  uint64_t longest_run = 0;
};

// One version of a resident column: immutable, contiguous arrays, so that a row number is an index.
// The arrays may be read up to Buffer::kPadding bytes past their end.
class Column {
 public:
  static constexpr uint64_t kZoneRows = 16384;

  // A column of these values, encoded like any other, but with a dictionary if they are text.
  static std::shared_ptr<const Column> of(Type type, std::span<const Scalar> values);

  Type type;
  Encoding encoding = Encoding::kInteger;
  int width = 1;     // Bytes of one element of `values`.
  int64_t base = 0;  // What each of its integers has to be added to.
  uint64_t rows = 0;
  const void* values = nullptr;
  const uint64_t* validity = nullptr;  // A set bit for each value; null unless facts.has_nulls.
  std::shared_ptr<const StringHeap> strings;
  // If a heap has this, it has values too: codes into it, which are the same for equal strings.
  std::shared_ptr<const StringHeap> coded_strings;
  StoredFacts facts;
  // The range of the integers or codes in each kZoneRows rows; empty for other encodings.
  std::span<const Range> zones;
  std::shared_ptr<const void> memory;

  // Row i holds range.min + i.
  bool is_dense() const {
    return encoding == Encoding::kInteger && facts.sorted && facts.unique &&
           facts.range.extent() + 1 == rows;
  }
  Scalar at(uint64_t row) const;
};

}  // namespace sqlc
