#include "runtime/functions/scalar/text_kernels.h"

#include <algorithm>
#include <bit>

#include "runtime/base/vector_targets.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/functions/scalar/text_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/scan/vectors_inl.h"

HWY_BEFORE_NAMESPACE();
namespace sqlc::functions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint8_t, 64> kBytes;
constexpr size_t kLanes = hn::MaxLanes(kBytes);

// Zeros follow the text's end.
HWY_INLINE auto load(std::string_view text, size_t at) {
  const size_t left = std::min(text.size() - at, kLanes);
  return hn::IfThenElseZero(hn::FirstN(kBytes, left),
                            sqlc::HWY_NAMESPACE::load_at_least(text.data() + at, left));
}

HWY_INLINE auto within(hn::Vec<decltype(kBytes)> bytes, uint8_t first, uint8_t last) {
  return hn::Le(hn::Sub(bytes, hn::Set(kBytes, first)), hn::Set(kBytes, last - first));
}

HWY_INLINE uint64_t bits_within(hn::Vec<decltype(kBytes)> bytes, uint8_t first, uint8_t last) {
  return hn::BitsFromMask(kBytes, within(bytes, first, last));
}

bool occurs(std::string_view text, std::string_view piece, const char* ignored) {
  const size_t last = piece.size() - 1;
  for (size_t at = 0; at + last < text.size(); at += kLanes) {
    const auto byte_fits = [&](size_t i) HWY_ATTR {
      return hn::Eq(hn::Or(load(text, at + i), hn::Set(kBytes, ignored[i])),
                    hn::Set(kBytes, piece[i]));
    };
    const auto likely = hn::And(hn::And(byte_fits(0), byte_fits(last / 2)), byte_fits(last));
    for (uint64_t bits = hn::BitsFromMask(kBytes, likely); bits != 0; bits &= bits - 1) {
      const size_t place = at + std::countr_zero(bits);
      if (place + last >= text.size()) return false;
      size_t i = 1;
      while (i < last && (text[place + i] | ignored[i]) == piece[i]) ++i;
      if (i >= last) return true;
    }
  }
  return false;
}

int64_t characters(std::string_view text) {
  auto count = std::ssize(text);
  for (size_t at = 0; at < text.size(); at += kLanes)
    count -= std::popcount(bits_within(load(text, at), 0x80, 0xBF));
  return count;
}

bool well_formed(std::string_view text) {
  // A step sees the whole of each character that starts within it.
  constexpr size_t kStep = kLanes - 4;
  constexpr uint64_t kInStep = (uint64_t{1} << kStep) - 1;
  uint64_t faults = 0;
  uint64_t carried = 0;
  for (size_t at = 0; at < text.size(); at += kStep) {
    const auto bytes = load(text, at);
    if (bits_within(bytes, 0x80, 0xFF) == 0) continue;
    const auto starts = [&](uint8_t first, uint8_t last)
                            HWY_ATTR { return bits_within(bytes, first, last) & kInStep; };
    const uint64_t continues = bits_within(bytes, 0x80, 0xBF);
    const uint64_t wanted =
        carried | starts(0xC0, 0xFF) << 1U | starts(0xE0, 0xFF) << 2U | starts(0xF0, 0xFF) << 3U;
    carried = wanted >> kStep;
    faults |= (wanted & ~continues) | (continues & ~wanted & kInStep);
    // Encodings that are too long, surrogates, and what is beyond Unicode.
    const uint64_t below_90 = bits_within(bytes, 0x80, 0x8F) >> 1U;
    const uint64_t below_a0 = bits_within(bytes, 0x80, 0x9F) >> 1U;
    faults |= starts(0xC0, 0xC1) | (starts(0xE0, 0xE0) & below_a0) |
              (starts(0xF0, 0xF0) & below_90) | (starts(0xED, 0xED) & ~below_a0) |
              (starts(0xF4, 0xF4) & ~below_90) | starts(0xF5, 0xFF);
  }
  return faults == 0;
}

bool flip_case(std::string_view text, char first_letter, char* out) {
  auto all = hn::Zero(kBytes);
  for (size_t at = 0; at < text.size(); at += kLanes) {
    const auto bytes = load(text, at);
    const auto flips = hn::IfThenElseZero(within(bytes, first_letter, first_letter + 25),
                                          hn::Set(kBytes, 'a' - 'A'));
    hn::StoreU(hn::Xor(bytes, flips), kBytes, reinterpret_cast<uint8_t*>(out + at));
    all = hn::Or(all, bytes);
  }
  return bits_within(all, 0x80, 0xFF) == 0;
}

uint64_t letters(std::string_view text) {
  uint64_t found = 0;
  for (size_t at = 0; at < text.size(); at += kLanes) {
    const auto bytes = load(text, at);
    // Chinese, Japanese and Korean fill these blocks.
    const uint64_t caseless = bits_within(bytes, 0xE3, 0xE9) | bits_within(bytes, 0xEB, 0xEE);
    found |= (bits_within(bytes, 0xC2, 0xF4) & ~caseless) << at;
  }
  return found;
}

}  // namespace
}  // namespace sqlc::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc::functions {

HWY_EXPORT(occurs);
HWY_EXPORT(characters);
HWY_EXPORT(well_formed);
HWY_EXPORT(flip_case);
HWY_EXPORT(letters);

bool occurs_ignoring_bits(std::string_view text, std::string_view piece, const char* ignored) {
  return HWY_DYNAMIC_DISPATCH(occurs)(text, piece, ignored);
}

int64_t count_characters(std::string_view text) { return HWY_DYNAMIC_DISPATCH(characters)(text); }

bool is_well_formed(std::string_view text) { return HWY_DYNAMIC_DISPATCH(well_formed)(text); }

uint64_t other_letters(std::string_view text) { return HWY_DYNAMIC_DISPATCH(letters)(text); }

bool flip_ascii_case(std::string_view text, char first_letter, char* out) {
  return HWY_DYNAMIC_DISPATCH(flip_case)(text, first_letter, out);
}

}  // namespace sqlc::functions
#endif
