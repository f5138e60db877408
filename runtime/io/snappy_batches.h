#pragma once

#include <cstddef>
#include <cstdint>

namespace sqlc::snappy {

// A block is its length as a varint, and then elements. The low two bits of an element's first byte
// say whether it is literal bytes, or a copy of earlier output with an offset of 1, 2 or 4 bytes.
enum ElementKind : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };
constexpr size_t kLongestTagLiteral = 60;  // A longer one has its length in the bytes that follow.

struct Cursor {
  const uint8_t* in;
  const uint8_t* in_end;
  const uint8_t* out_begin;
  uint8_t* out;
  uint8_t* out_end;
};

// Decodes elements many at a time, and returns their number. It stops before a long literal, a far
// copy or damage, and well before the end. Without vectors that permute bytes it decodes none.
size_t decode_batches(Cursor& cursor);

}  // namespace sqlc::snappy
