#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace sqlc::functions {

// Each has the number of its bits.
enum class Digest : uint16_t {
  kMd5 = 128,
  kSha1 = 160,
  kSha224 = 224,
  kSha256 = 256,
  kSha384 = 384,
  kSha512 = 512,
};

// Writes the digests one after another. Each step of one waits for the last, so several take little
// longer than one: they share the lanes of a vector.
void compute_digests(Digest digest, std::span<const std::string_view> messages, char* out);

}  // namespace sqlc::functions
