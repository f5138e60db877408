#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sqlc::functions {

// Spark's MurmurHash3, which unlike the original mixes each last byte as a word of its own.
[[gnu::always_inline]] inline uint32_t murmur3(std::string_view bytes, uint32_t hash) {
  const auto mix = [&](uint32_t word) {
    hash = std::rotl(hash ^ std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U, 13) * 5 + 0xE6546B64U;
  };
  size_t at = 0;
  for (uint32_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    mix(word);
  }
  for (; at < bytes.size(); ++at) mix(static_cast<int8_t>(bytes[at]));
  hash ^= bytes.size();
  hash = (hash ^ hash >> 16U) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13U) * 0xC2B2AE35U;
  return hash ^ hash >> 16U;
}

}  // namespace sqlc::functions
