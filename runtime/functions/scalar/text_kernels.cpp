#include "runtime/functions/scalar/text_kernels.h"

#include <bit>

#include "runtime/base/vector_targets.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/functions/scalar/text_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sqlc::functions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint8_t, 64> kBytes;
constexpr size_t kLanes = hn::MaxLanes(kBytes);

// Zeros follow the text's end.
HWY_INLINE auto load(std::string_view text, size_t at) {
  return hn::LoadN(kBytes, reinterpret_cast<const uint8_t*>(text.data() + at), text.size() - at);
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

uint64_t flip_case(std::string_view text, char first_letter, char* out) {
  uint64_t others = 0;
  for (size_t at = 0; at < text.size(); at += kLanes) {
    const auto bytes = load(text, at);
    const auto within = [&](uint8_t first, uint8_t last) HWY_ATTR {
      return hn::Le(hn::Sub(bytes, hn::Set(kBytes, first)), hn::Set(kBytes, last - first));
    };
    const auto flips =
        hn::IfThenElseZero(within(first_letter, first_letter + 25), hn::Set(kBytes, 'a' - 'A'));
    hn::StoreN(hn::Xor(bytes, flips), kBytes, reinterpret_cast<uint8_t*>(out + at),
               text.size() - at);
    // Chinese, Japanese and Korean fill these blocks.
    const auto caseless = hn::Or(within(0xE3, 0xE9), within(0xEB, 0xEE));
    others |= hn::BitsFromMask(kBytes, hn::AndNot(caseless, within(0xC2, 0xF4))) << at;
  }
  return others;
}

}  // namespace
}  // namespace sqlc::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc::functions {

HWY_EXPORT(occurs);
HWY_EXPORT(flip_case);

bool occurs_ignoring_bits(std::string_view text, std::string_view piece, const char* ignored) {
  return HWY_DYNAMIC_DISPATCH(occurs)(text, piece, ignored);
}

uint64_t flip_ascii_case(std::string_view text, char first_letter, char* out) {
  return HWY_DYNAMIC_DISPATCH(flip_case)(text, first_letter, out);
}

}  // namespace sqlc::functions
#endif
