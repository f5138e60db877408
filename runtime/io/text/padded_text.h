#pragma once

#include <emmintrin.h>

#include <cstdint>
#include <cstring>

// Looks at sixteen bytes of text at a time. Text is *padded* if, like a Buffer, it may be read up
// to 64 bytes past its end. These are inlined into ordinary code, so they use the vectors that
// every x86-64 has.
namespace sqlc::padded {

inline constexpr size_t kStep = sizeof(__m128i);

inline uint64_t word_at(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

inline __m128i step_at(const char* text) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(text));
}

// Each of these has a bit for each byte, lowest first.
inline uint64_t same(__m128i a, __m128i b) {
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(a, b)));
}
inline uint64_t equal_to(const char* text, char sign) {
  return same(step_at(text), _mm_set1_epi8(sign));
}
inline uint64_t at_most(__m128i bytes, char limit) {
  return same(bytes, _mm_min_epu8(bytes, _mm_set1_epi8(limit)));
}
inline uint64_t non_digits(const char* text) {
  return at_most(_mm_xor_si128(step_at(text), _mm_set1_epi8('0')), 9) ^ 0xFFFFU;
}

inline bool equal(const char* a, const char* b, size_t size) {
  for (; size > kStep; size -= kStep, a += kStep, b += kStep) {
    if (same(step_at(a), step_at(b)) != 0xFFFF) return false;
  }
  return (~same(step_at(a), step_at(b)) & ((1U << size) - 1)) == 0;
}

}  // namespace sqlc::padded
