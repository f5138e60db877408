#pragma once

#include <cstdint>

#include "runtime/types/hash.h"

namespace sqlc {

// What a probe's value must be to a build row's, for the two to match.
enum class KeyMatch : uint8_t { kEqual, kAtLeast, kAtMost };

// The integer keys of a finished join build, for scans to drop rows that cannot match. It may pass
// keys that are not there, and never passes a NULL. It owns nothing.
struct KeyFilter {
  enum class Form : uint8_t {
    kRange,   // The bounds alone.
    kBitmap,  // Bit (key - min) of `words`.
    kBloom,   // All of bloom_bits(hash) in words[hash >> bloom_shift], for the key's hash_word.
  };

  Form form = Form::kRange;
  int64_t min = 0;
  int64_t max = -1;  // Below min if the build is empty.
  const uint64_t* words = nullptr;
  uint32_t bloom_shift = 63;

  static constexpr uint64_t bloom_bits(uint64_t hash) {
    const auto bit = [hash](unsigned from) { return uint64_t{1} << ((hash >> from) & 63U); };
    return bit(14) | bit(20) | bit(26);
  }
};

}  // namespace sqlc
