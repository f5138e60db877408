// What the vector kernels share. Highway includes it once for each instruction set.
#if defined(SQLC_SCAN_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SQLC_SCAN_VECTORS_INL
#undef SQLC_SCAN_VECTORS_INL
#else
#define SQLC_SCAN_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace sqlc::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <typename T>
constexpr size_t kLanes = hn::MaxLanes(Tag<T>());

inline constexpr size_t kPrefetchBytes = 2048;

HWY_INLINE void prefetch(const void* address, size_t bytes_ahead) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(address) + bytes_ahead));
}

// Asks for the memory that a pass over 64 rows at a time will soon reach.
template <typename T>
HWY_INLINE void prefetch_ahead(const T* block) {
  for (size_t line = 0; line < sizeof(T); ++line) prefetch(block, kPrefetchBytes + 64 * line);
}

// The results for 64 rows from `row` on, from a test that gives a mask for each vector.
template <typename T, typename VectorTest>
HWY_INLINE uint64_t test_vectors(size_t row, VectorTest test) {
  uint64_t bits = 0;
  HWY_UNROLL(8)
  for (size_t lane = 0; lane < 64; lane += kLanes<T>) {
    bits |= hn::BitsFromMask(Tag<T>(), test(row + lane)) << lane;
  }
  return bits;
}

template <typename Wide, typename T>
HWY_INLINE auto load_widened(const T* values) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    return hn::LoadU(Tag<Wide>(), values);
  } else {
    return hn::PromoteTo(Tag<Wide>(), hn::LoadU(hn::Rebind<T, Tag<Wide>>(), values));
  }
}

// At least one byte, and then anything. Only AVX-512 loads a part of a vector quickly, so the
// others load a whole one where that stays within the page, and so cannot fault.
HWY_INLINE auto load_at_least(const char* from, size_t count) {
  constexpr uintptr_t kPageBytes = 4096;
  const auto* bytes = reinterpret_cast<const uint8_t*>(from);
  if constexpr (kLanes<uint8_t> < 64 && !HWY_IS_SANITIZER) {
    if (std::bit_cast<uintptr_t>(from) % kPageBytes <= kPageBytes - kLanes<uint8_t>) [[likely]]
      return hn::LoadU(Tag<uint8_t>(), bytes);
  }
  return hn::LoadN(Tag<uint8_t>(), bytes, count);
}

// The mask of a vector, from the lowest of these bits.
template <typename T>
HWY_INLINE auto mask_of(uint64_t bits) {
  return hn::LoadMaskBits(Tag<T>(), reinterpret_cast<const uint8_t*>(&bits));
}

}  // namespace sqlc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
