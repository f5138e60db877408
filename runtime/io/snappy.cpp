#include "runtime/io/snappy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "runtime/io/snappy_batches.h"

namespace sqlc {
namespace {

using enum snappy::ElementKind;
using snappy::kLongestTagLiteral;
constexpr size_t kMoveBytes = 16;
constexpr size_t kLongestCopy = 64;

struct Tag {
  uint8_t length;
  uint8_t extra_bytes;  // Of offset, or of a long literal's length.
  uint16_t offset;      // The bits of the offset that the tag itself holds.
  uint32_t extra_mask;
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; Tag& tag : tags) {
    const unsigned kind = byte & 3U;
    const unsigned rest = byte++ >> 2U;
    tag.length = kind == kNearCopy ? (rest & 7U) + 4 : rest + 1;
    tag.offset = kind == kNearCopy ? (rest >> 3U) << 8U : 0;
    tag.extra_bytes = kind == kFarCopy ? 4 : kind;
    if (kind == kLiteral && tag.length > kLongestTagLiteral)
      tag.extra_bytes = tag.length - kLongestTagLiteral;
    tag.extra_mask = (uint64_t{1} << (8U * tag.extra_bytes)) - 1;
  }
  return tags;
}();

// Removes the length from the block's front.
std::optional<size_t> take_length(std::span<const uint8_t>& input) {
  constexpr size_t kMostExpansion = 22;  // Three bytes can copy 64.
  size_t length = 0;
  for (unsigned shift = 0; shift < 32 && !input.empty(); shift += 7) {
    const uint8_t byte = input.front();
    input = input.subspan(1);
    length |= size_t{byte & 0x7FU} << shift;
    if (byte < 0x80)
      return length <= input.size() * kMostExpansion ? std::optional(length) : std::nullopt;
  }
  return std::nullopt;
}

class Decoder {
 public:
  Decoder(std::span<const uint8_t> input, std::span<uint8_t> output)
      : at_{input.data(), input.data() + input.size(), output.data(), output.data(),
            output.data() + output.size()} {}

  bool decode() {
    // Batches pay only for a long run of elements, so after a short one they rest for some bytes.
    constexpr size_t kLongRun = 32;
    constexpr ptrdiff_t kShortestRest = 64;
    constexpr ptrdiff_t kLongestRest = 16384;
    ptrdiff_t rest = 0;
    while (at_.in != at_.in_end) {
      const bool paid = snappy::decode_batches(at_) >= kLongRun;
      rest = paid ? 0 : std::clamp(2 * rest, kShortestRest, kLongestRest);
      const uint8_t* const rested = at_.in + std::min(rest, at_.in_end - at_.in);
      do {
        decode_short_elements(rested);
        if (!decode_element()) return false;
      } while (at_.in < rested);
    }
    return at_.out == at_.out_end;
  }

 private:
  // Literals and copies are both one fixed move, so no branch depends on which comes next. It stops
  // before any element that needs more, and before the last.
  void decode_short_elements(const uint8_t* until) {
    constexpr ptrdiff_t kMargin = 2 * kMoveBytes;
    if (at_.in_end - at_.in <= kMargin || at_.out_end - at_.out <= kMargin) return;
    const uint8_t* in = at_.in;
    uint8_t* out = at_.out;
    const uint8_t* const in_limit = std::min(until, at_.in_end - kMargin);
    const uint8_t* const out_limit = at_.out_end - kMargin;
    const uint8_t* const first = at_.out_begin;
    size_t byte = *in;
    while (in < in_limit && out < out_limit) {
      const Tag tag = kTags[byte];
      uint32_t extra = 0;
      std::memcpy(&extra, in + 1, sizeof extra);
      const size_t kind = byte & 3U;
      const size_t offset = tag.offset + (extra & tag.extra_mask);
      const size_t copied = __builtin_unpredictable(kind == kLiteral) ? 0 : tag.length;
      if (tag.length > kMoveBytes || offset < copied || offset > static_cast<size_t>(out - first) ||
          kind == kFarCopy)
        break;

      const uint8_t* from = __builtin_unpredictable(kind == kLiteral) ? in + 1 : out - offset;
      std::memmove(out, from, kMoveBytes);
      out += tag.length;
      // The next element waits for this, so it is computed from the byte and not from the table.
      in += __builtin_unpredictable(kind == kLiteral) ? (byte >> 2U) + 2 : kind + 1;
      byte = *in;
    }
    at_.in = in;
    at_.out = out;
  }

  bool decode_element() {
    const bool literal = (*at_.in & 3U) == kLiteral;
    const Tag tag = kTags[*at_.in++];
    if (at_.in_end - at_.in < tag.extra_bytes) return false;
    uint32_t bytes = 0;
    if (at_.in_end - at_.in >= 4) {
      std::memcpy(&bytes, at_.in, 4);
    } else {
      std::memcpy(&bytes, at_.in, tag.extra_bytes);
    }
    const size_t extra = bytes & tag.extra_mask;
    at_.in += tag.extra_bytes;
    const size_t length = literal && tag.extra_bytes > 0 ? extra + 1 : tag.length;
    const auto room = static_cast<size_t>(at_.out_end - at_.out);
    if (length > room) return false;

    if (literal) {
      if (length > static_cast<size_t>(at_.in_end - at_.in)) return false;
      std::memcpy(at_.out, at_.in, length);
      at_.in += length;
    } else {
      const size_t offset = tag.offset + extra;
      if (offset == 0 || offset > static_cast<size_t>(at_.out - at_.out_begin)) return false;
      repeat(offset, length, room);
    }
    at_.out += length;
    return true;
  }

  // A copy may overlap its own output, which repeats the `offset` bytes before it.
  void repeat(size_t offset, size_t length, size_t room) const {
    uint8_t* const out = at_.out;
    const uint8_t* const from = out - offset;
    // Runs of one 64-bit value are common, and writing the longest copy needs no branch.
    if (offset == sizeof(uint64_t) && room >= kLongestCopy) {
      uint64_t word = 0;
      std::memcpy(&word, from, sizeof word);
      for (size_t at = 0; at < kLongestCopy; at += sizeof word)
        std::memcpy(out + at, &word, sizeof word);
      return;
    }
    size_t done = 0;
    if (room >= length + kMoveBytes) {
      const size_t step = std::min(offset, kMoveBytes);
      for (; done < length; done += step)
        std::memmove(out + done, offset < kMoveBytes ? from : from + done, kMoveBytes);
    }
    for (; done < length; ++done) out[done] = from[done];
  }

  snappy::Cursor at_;
};

}  // namespace

std::optional<size_t> snappy_length(std::span<const uint8_t> input) { return take_length(input); }

bool decode_snappy(std::span<const uint8_t> input, std::span<uint8_t> output) {
  return take_length(input) == output.size() && Decoder(input, output).decode();
}

}  // namespace sqlc
