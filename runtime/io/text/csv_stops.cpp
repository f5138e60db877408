#include "runtime/io/text/csv_stops.h"

#include <array>
#include <bit>

#include "runtime/base/vector_targets.h"
#include "runtime/storage/arrays.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/io/text/csv_stops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sqlc::csv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWidth = 64;
constexpr hn::CappedTag<uint8_t, kWidth> kBytes;

HWY_INLINE uint64_t places_of(char sign, const char* text) {
  uint64_t places = 0;
  for (size_t at = 0; at < kWidth; at += hn::MaxLanes(kBytes)) {
    const auto bytes = hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(text + at));
    places |= hn::BitsFromMask(kBytes, hn::Eq(bytes, hn::Set(kBytes, sign))) << at;
  }
  return places;
}

// The masks of one stretch of the text after another, with a bit for each byte.
class Stretches {
 public:
  Stretches(std::string_view text, Signs signs) : text_(text), signs_(signs) {}

  HWY_INLINE bool next() {
    start += kWidth;
    if (start >= text_.size()) return false;
    const char* bytes = text_.data() + start;
    const uint64_t returns = places_of('\r', bytes);
    const uint64_t feeds = places_of('\n', bytes);
    const uint64_t separators = places_of(signs_.separator, bytes);
    const uint64_t quotes = signs_.quote ? places_of(*signs_.quote, bytes) : 0;
    const uint64_t bounds = returns | feeds | separators;

    const uint64_t inside = odd_so_far(quotes) ^ inside_;
    const uint64_t opening = quotes & inside;
    const uint64_t after_closing = following(quotes & ~inside, was_closing_);
    const uint64_t stray = (opening & ~(following(bounds, was_bound_) | after_closing)) |
                           (after_closing & ~(bounds | quotes));
    inside_ = -(inside >> 63U);
    any_quotes |= quotes;
    doubled_quotes |= opening & after_closing;

    uint64_t counted = ~inside;
    if (HWY_UNLIKELY(stray != 0 || text_.size() - start < kWidth)) {
      counted &= low_bits(std::countr_zero(stray)) & low_bits(text_.size() - start);
      text_ = {};
    }
    line_breaks = (returns | feeds) & counted;
    rows = line_breaks & ~(feeds & following(returns, was_return_));
    fields = rows | (separators & counted);
    return true;
  }

  size_t start = -kWidth;
  uint64_t fields = 0;
  uint64_t rows = 0;
  uint64_t line_breaks = 0;  // Also the LF of a CRLF.
  // These are for all stretches so far.
  uint64_t any_quotes = 0;
  uint64_t doubled_quotes = 0;

 private:
  static HWY_INLINE uint64_t odd_so_far(uint64_t bits) {
#if HWY_TARGET <= HWY_AVX2
    constexpr hn::Full128<uint64_t> kWords;
    return hn::GetLane(hn::CLMulLower(hn::Set(kWords, bits), hn::Set(kWords, ~uint64_t{0})));
#else
    for (unsigned step = 1; step < kWidth; step *= 2) bits ^= bits << step;
    return bits;
#endif
  }

  static HWY_INLINE uint64_t following(uint64_t bits, uint64_t& carry) {
    const uint64_t moved = (bits << 1U) | carry;
    carry = bits >> 63U;
    return moved;
  }

  std::string_view text_;
  Signs signs_;
  uint64_t inside_ = 0;
  uint64_t was_bound_ = 1;
  uint64_t was_closing_ = 0;
  uint64_t was_return_ = 0;
};

// Writes in groups, past the last position, since a branch for each would often be mispredicted.
template <int kGroup>
HWY_INLINE size_t list(uint64_t bits, uint32_t start, uint32_t* out) {
  const size_t count = std::popcount(bits);
  do {
    HWY_UNROLL(12)
    for (int i = 0; i < kGroup; ++i, bits &= bits - 1) *out++ = start + std::countr_zero(bits);
  } while (bits != 0);
  return count;
}

HWY_INLINE size_t list_many(uint64_t bits, uint32_t start, uint32_t* out) {
#if HWY_TARGET <= HWY_AVX3_DL
  constexpr hn::Full512<uint32_t> kPositions;
  constexpr hn::Full128<uint8_t> kGroup;
  const auto chosen = hn::LoadMaskBits(kBytes, reinterpret_cast<const uint8_t*>(&bits));
  HWY_ALIGN std::array<uint8_t, kWidth> places;
  hn::Store(hn::Compress(hn::Iota(kBytes, 0), chosen), kBytes, places.data());
  const size_t count = std::popcount(bits);
  size_t at = 0;
  do {
    const auto group = hn::PromoteTo(kPositions, hn::Load(kGroup, places.data() + at));
    hn::StoreU(hn::Add(group, hn::Set(kPositions, start)), kPositions, out + at);
    at += hn::MaxLanes(kGroup);
  } while (at < count);
  return count;
#else
  return list<12>(bits, start, out);
#endif
}

void find(std::string_view text, Signs signs, size_t fields, size_t rows, Stops& stops) {
  Stops found = stops;
  Stretches stretch(text, signs);
  while (found.fields < fields && found.rows < rows && stretch.next()) {
    found.fields += list_many(stretch.fields, stretch.start, found.of_fields + found.fields);
    found.rows += list<2>(stretch.rows, stretch.start, found.of_rows + found.rows);
  }
  found.has_quotes = stretch.any_quotes != 0;
  found.has_doubled_quotes = stretch.doubled_quotes != 0;
  stops = found;
}

size_t find_last(std::string_view text, Signs signs) {
  size_t bytes = 0;
  for (Stretches stretch(text, signs); stretch.next();) {
    const size_t end = stretch.start + std::bit_width(stretch.line_breaks);
    bytes = stretch.line_breaks != 0 ? end : bytes;
  }
  return bytes;
}

}  // namespace
}  // namespace sqlc::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc::csv {

HWY_EXPORT(find);
HWY_EXPORT(find_last);

void find_stops(std::string_view text, Signs signs, size_t fields, size_t rows, Stops& stops) {
  HWY_DYNAMIC_DISPATCH(find)(text, signs, fields, rows, stops);
}

size_t well_quoted_bytes(std::string_view text, Signs signs) {
  return HWY_DYNAMIC_DISPATCH(find_last)(text, signs);
}

}  // namespace sqlc::csv
#endif
