#pragma once

#include <cstdint>
#include <random>
#include <span>

namespace sqlc {

// What rand() and uuid() draw from. Each thread has a source of its own.
uint64_t random_bits();

// While one exists, its thread's draws follow from the seed, so a run on one thread can be
// repeated.
class RepeatableDraws {
 public:
  explicit RepeatableDraws(std::span<const uint64_t> seed);
  RepeatableDraws(const RepeatableDraws&) = delete;
  RepeatableDraws& operator=(const RepeatableDraws&) = delete;
  ~RepeatableDraws();

 private:
  std::mt19937_64 outer_;
};

}  // namespace sqlc
